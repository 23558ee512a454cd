"""Arrays and tables as people hold them."""

import numpy as np
import pandas as pd
import pytest
from conftest import blur, curves, pairs, same
from sklearn.model_selection import cross_val_score

from oplearn import Notice, OperatorRegressor, load

IDS = pd.Index([f"s{at}" for at in range(40)], name="subject")
HOURS = pd.Index(np.arange(16) / 2 + 3, name="hour")


def tables():
    x, y = pairs()
    return pd.DataFrame(x, IDS).add_prefix("x"), pd.DataFrame(y, IDS, HOURS)


@pytest.fixture(scope="module")
def labelled():
    return OperatorRegressor().fit(*tables())


def test_every_layout_in_memory_predicts_the_same(model):
    x = pairs(seed=1)[0].astype(np.float32).astype(float)
    records = np.zeros(x.shape, dtype=[("flag", "u1"), ("value", "f8")])
    records["value"] = x
    layouts = [
        x.tolist(),
        np.asfortranarray(x),
        x[::-1].copy()[::-1],
        x.astype("f4"),
        x.astype(">f8"),
        records["value"],
    ]
    for other in [
        *layouts,
        {"X": x},
        pd.DataFrame(x),
        pd.DataFrame(x).astype("Float64"),
        pd.DataFrame(x).astype(object),
    ]:
        same(model.predict(other), model.predict(x))


def test_the_direct_route_agrees_with_the_readers(model, labelled):
    x = pairs(seed=1)[0]
    x[3, 2:5] = np.nan
    same(model.predict(x, return_std=True), model.predict({"X": x}, return_std=True))
    same(model.predict(np.ma.array(np.nan_to_num(x), mask=np.isnan(x))), model.predict(x))
    table = pd.DataFrame(x, IDS).add_prefix("x")
    with pytest.warns(Notice, match="columns that the model does not take: 1"):
        pd.testing.assert_frame_equal(labelled.predict(table), labelled.predict(table.iloc[:, ::-1].assign(other=1.5)))


def test_names_and_the_index_carry_through(labelled):
    x, y = tables()
    for result in [*labelled.predict(x[5:9], return_std=True), *labelled.predict_interval(x[5:9])]:
        pd.testing.assert_index_equal(result.index, IDS[5:9])
        pd.testing.assert_index_equal(result.columns, HOURS)
    assert list(labelled.predict(x, at=[3.25, 4]).columns) == [3.25, 4]
    same(labelled.predict(x, at=[4, 3]), labelled.predict(x)[[4.0, 3.0]])
    assert list(labelled.predict(x, at=3).columns) == [3, 6.75, 10.5]
    assert isinstance(labelled.predict(x.to_numpy()), np.ndarray)
    level = OperatorRegressor().fit(x, y[4.0].rename("level")).predict(x)
    assert level.name == "level" and level.index.equals(IDS)
    with pytest.raises(ValueError, match="it lacks `x3`\n.*to_numpy"):
        labelled.predict(x.rename(columns={"x3": "z"}))
    with pytest.raises(ValueError, match="a table of one row"):
        labelled.predict(x.iloc[0])


def test_rows_are_matched_by_their_index(labelled):
    x, y = tables()
    with pytest.warns(Notice, match="matched by label"):
        shuffled = OperatorRegressor().fit(x, y.sample(frac=1, random_state=0))
    same(shuffled.predict(x), labelled.predict(x))
    with pytest.raises(ValueError, match="labels do not match"):
        OperatorRegressor().fit(x, y.set_axis([f"other {at + 50}" for at in range(40)]))


def test_ids_that_came_from_a_file_are_no_data(labelled):
    x, y = (table.reset_index(drop=True).reset_index(names="id") for table in tables())
    with pytest.warns(Notice, match="`id` is taken as labels"):
        predicted = OperatorRegressor().fit(x, y).predict(x)
    same(predicted, labelled.predict(tables()[0]))
    assert list(predicted.columns) == list(HOURS)


def test_nothing_in_memory_is_guessed_to_be_a_margin():
    x, y = pairs()
    x[0] = y[0] = np.linspace(0, 1, 16)
    x[:, 0] = np.arange(40)
    model = OperatorRegressor(structure="ridge")
    with pytest.warns(Notice):
        model.fit(x, y)
    assert model.assessment_["pairs"] == 40 and model.kernel().values.shape == (16, 16)


def test_words_among_the_values_are_refused():
    x, y = tables()
    with pytest.raises(ValueError, match="`north` at position 0 of the column `site` is not a number; .*scalars"):
        OperatorRegressor().fit(x.assign(site="north"), y)


def test_covariates_are_columns_or_channels():
    rng = np.random.default_rng(2)
    x, y = tables()
    extra = pd.DataFrame(
        {
            "age": rng.normal(size=40),
            "ward": pd.Categorical([7, 3] * 20),
            "land": rng.choice(["NA", "EU"], 40),
        },
        IDS,
    )
    y = y.add(2 * extra["age"] + 3 * (extra["ward"] == 7), axis=0)
    flat = OperatorRegressor(scalars=["age", "ward", "land"]).fit(x.join(extra), y)
    assert flat.kernel("ward").columns == ["ward 3", "ward 7"] and flat.kernel("land").columns == ["land EU", "land NA"]
    for name, truth in [("age", 2), ("ward", 3)]:
        effect = flat.kernel(name)
        assert (abs(effect.values[:, -1] - truth) < 4 * effect.sd[:, -1]).all() and effect.sd.max() < 0.05
    joined = pd.concat({"X": x, "patients": extra}, axis=1)
    for given in [joined, {"X": x, "patients": extra}]:
        same(OperatorRegressor(scalars="patients").fit(given, y).predict(given), flat.predict(x.join(extra)))
    turned = {"patients": extra.sample(frac=1, random_state=0), "X": x[:10]}
    with pytest.warns(Notice, match="Left out 30"):
        pd.testing.assert_frame_equal(flat.predict(turned), flat.predict(x.join(extra))[:10])
    x, y, extra = (own.reset_index(drop=True) for own in (x, y, extra))
    with pytest.warns(Notice, match="Left out 10"):
        split = OperatorRegressor(scalars="patients").fit({"X": x[:9:-1], "patients": extra}, y[:9:-1])
    assert split.error_ < 0.01
    joined = joined.reset_index(drop=True)
    assert cross_val_score(OperatorRegressor(scalars="patients"), joined, y, cv=2).min() > 0.99


def test_channels_come_back_as_they_were_given():
    rng = np.random.default_rng(3)
    a, b = curves(40, 12, rng), curves(40, 12, rng)
    u, v = (own + 0.02 * rng.normal(size=own.shape) for own in (blur(a + b), blur(a - b)))
    keyed = OperatorRegressor().fit({"a": a, "b": b}, {"u": u, "v": v})
    expected = keyed.predict({"b": b, "a": a})
    assert list(expected) == list(keyed.assessment_) == ["u", "v"] and keyed.error_ < 0.01
    stacked = OperatorRegressor(channel_axis=-1).fit(np.stack([a, b], -1), np.stack([u, v], -1))
    same(stacked.predict(np.stack([a, b], -1)), np.stack([*expected.values()], -1))
    x, y = (
        pd.concat({key: pd.DataFrame(own, IDS) for key, own in side.items()}, axis=1)
        for side in ({"a": a, "b": b}, {"u": u, "v": v})
    )
    predicted = OperatorRegressor().fit(x, y).predict(x)
    assert predicted.columns.equals(y.columns)
    same(predicted["v"], expected["v"])
    mixed = y.sort_index(axis=1, level=1)
    same(OperatorRegressor().fit(x, mixed).predict(x), predicted[mixed.columns])
    stacked.save("stacked.npz")
    same(load("stacked.npz", channel_axis=-1).predict(np.stack([a, b], -1)), np.stack([*expected.values()], -1))
    with pytest.raises(ValueError, match="y: the dict is empty"):
        OperatorRegressor().fit(a, {})
    with pytest.raises(ValueError, match="^output: name the one to plan for: `u`, `v`"):
        keyed.plan(0.01)


def test_images_keep_their_shape():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(20, 8, 10))
    y = blur(x) + 0.01 * rng.normal(size=x.shape)
    model = OperatorRegressor().fit(x, y)
    assert model.predict(x).shape == y.shape and model.predict(x, at=(16, 20)).shape == (20, 16, 20)
    assert model.score(x, y) > 0.99


def test_the_deviations_give_the_band(model):
    x = pairs(seed=1)[0]
    for band in ["mean", "observation"]:
        mean, sd = model.predict(x, return_std=True, band=band)
        same(model.predict_interval(x, band), (mean - 1.959963984540054 * sd, mean + 1.959963984540054 * sd))
    assert (model.predict(x, True, band="mean")[1] < model.predict(x, True)[1]).all()
    assert (model.predict_interval(x, whole_curve=True)[1] > model.predict_interval(x)[1]).all()


def test_the_kernel_gives_the_predictions():
    x, y = pairs()
    model = OperatorRegressor(points=np.arange(16) ** 1.5).fit(x, y)
    kernel = model.kernel()
    same(kernel.intercept + (kernel.weights * x) @ kernel.values.T, model.predict(x))
    assert kernel.to_frame().loc[8, 1] == kernel.values[4, 1]


def test_a_recording_is_predicted_on_its_own_times():
    rng = np.random.default_rng(5)
    times = pd.date_range("2021-03-27", periods=600, freq="h", tz="Europe/Berlin", name="when")
    x = pd.DataFrame({"ramp": np.arange(600.0), "rain": rng.normal(size=600)}, times)
    y = (2 * x["rain"].shift(3, fill_value=0) + x["ramp"] / 100 + 0.05 * rng.normal(size=600)).rename("flow")
    model = OperatorRegressor(series=True).fit(x, y)
    predicted = model.predict(x)
    assert predicted.name == "flow" and predicted.index.equals(times) and model.score(x, y) > 0.99
    response = model.impulse_response().query("input == 'rain'")
    peak = response.loc[response["impulse"].idxmax()]
    assert peak["lag"] == pytest.approx(3 / 24) and abs(peak["step"] - 2) < 4 * peak["step_sd"]
    holed = x.drop(times[100:103])
    with pytest.warns(Notice, match="Completed 6 missing|Left out 3 output"):
        assert OperatorRegressor(series=True).fit(holed, y[holed.index]).predict(holed).index.equals(holed.index)
    same(model.predict(holed)[:100], model.predict(x.assign(rain=x["rain"].where(times.isin(holed.index))))[:100])
    with pytest.warns(Notice, match="put in order of time"):
        pd.testing.assert_series_equal(model.predict(x[::-1]), predicted[::-1])
    same(model.predict(x.reset_index()), predicted)
    same(model.predict(x.to_numpy()), predicted)


@pytest.mark.filterwarnings("ignore::oplearn.Notice")
def test_the_rows_of_a_recording_are_joined_by_their_numbers_in_any_order():
    rng = np.random.default_rng(6)
    rig = pd.DataFrame({"force": rng.normal(size=400), "time": np.arange(400) / 10})
    shift = rig["force"].shift(2, fill_value=0) + 0.05 * rng.normal(size=400)
    mixed = rig.sample(frac=1, random_state=0)
    for x in [rig, mixed, rig[["force"]], mixed[["force"]], rig[:300]]:
        model = OperatorRegressor(series=True).fit(x, shift[:50:-1])
        assert model.error_ < 0.01 and set(model.impulse_response()["input"]) == {"force"}
        assert model.score(x, shift[x.index].to_numpy()) > 0.98


@pytest.mark.filterwarnings("ignore::oplearn.Notice")
def test_numbered_columns_of_a_finer_grid_are_resampled_whole():
    x, y = pairs()
    model, fine = OperatorRegressor().fit(pd.DataFrame(x), y), x.repeat(2, axis=1)
    same(model.predict(pd.DataFrame(fine), resample=True), model.predict(fine, resample=True))


def test_dates_across_a_change_of_clocks_load_in_utc():
    x, y = pairs()
    days = pd.date_range("2020-03-25", periods=16, tz="Europe/Berlin")
    OperatorRegressor().fit(x, pd.DataFrame(y, columns=days)).save("model.npz")
    assert list(load("model.npz").predict(pd.DataFrame(x)).columns.tz_localize("UTC")) == list(days)
