"""Python, the command line and the Rust library give the same."""

import copy
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import COMMAND, ROOT, blur, curves, oplearn, pairs, same

from oplearn import OperatorRegressor, Study, __version__, load

pytestmark = pytest.mark.filterwarnings("ignore::oplearn.Notice")


def saved(**arrays):
    for name, values in arrays.items():
        np.save(name, values)


def test_fits_agree_and_each_reads_the_other_s_models(tmp_path):
    (x, y), new = pairs(), pairs(seed=1)[0]
    x[2, 3:6] = y[7, 1] = np.nan
    saved(x=x, y=y, new=new)
    model = OperatorRegressor().fit(x, y)
    model.save("python.npz")
    oplearn("fit x.npy y.npy --out command")
    files = [tmp_path / name for name in ("x.npy", "y.npy", "rust.npz")]
    subprocess.run(["cargo", "run", "--quiet", "--locked", "--example", "fit", *files], cwd=ROOT, check=True)
    for name in ["python.npz", "command/model.npz", "rust.npz"]:
        oplearn(f"predict {name} new.npy --out mean.npy --lower low.npy --upper high.npy")
        for own in [model, load(name)]:
            same(own.predict(new), np.load("mean.npy"))
            same(own.predict_interval(new), [np.load("low.npy"), np.load("high.npy")])
    assert model.assessment_ == json.loads(Path("command/results.json").read_text())["assessment"]
    pd.testing.assert_frame_equal(model.candidates_, pd.read_csv("command/tables/candidates.csv"))


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_models_of_each_format_load(version):
    name = ROOT / f"tests/fixtures/version-{version}.npz"
    assert load(name).kernel().values.size > 0 and "error" in load(name).plan().table


def test_settings_the_kernel_the_inverse_the_score_and_the_plan_agree():
    x, y = pairs()
    groups = np.arange(40) // 2
    saved(x=x, y=y, groups=groups)
    options = "--structure diagonal --basis cosine --noise 0.03 --input-noise 0.01 --no-intercept --prior j^-2"
    oplearn(f"fit x.npy y.npy --groups groups.npy --out . {options}")
    settings = {"structure": "diagonal", "basis": "cosine", "noise": 0.03, "input_noise": 0.01, "prior": "j^-2"}
    model = OperatorRegressor(fit_intercept=False, **settings).fit(x, y, groups=groups)
    assert model.assessment_ == json.loads(Path("results.json").read_text())["assessment"]
    oplearn("kernel model.npz --out kernel.npz")
    kernel, written = model.kernel(), np.load("kernel.npz")
    same([kernel.values, kernel.sd], [written["kernel"], written["sd"]])
    oplearn("predict model.npz y.npy --inverse --out back.npy")
    same(model.predict_inverse(y), np.load("back.npy"))
    assert model.evaluate(x, y)["outputs"] == json.loads(oplearn("score model.npz x.npy y.npy --json"))["outputs"]
    plan = model.plan(1e-3, noise_free=True)
    assert plan.details == json.loads(oplearn("plan model.npz --error 1e-3 --noise-free --json"))
    assert plan.n == plan.details["n"]
    saved(coarse=x[:, ::2])
    oplearn("predict model.npz coarse.npy --resample --at 40 --out fine.npy")
    same(model.predict(x[:, ::2], resample=True, at=40), np.load("fine.npy"))


def test_the_report_is_the_command_s():
    x, y = pairs()
    saved(X=x, y=y)
    oplearn("fit X.npy y.npy --out command")
    page = OperatorRegressor().fit(x, y).report("python")
    assert page.read_text() == Path("command/index.html").read_text().replace(".npy", "").replace("-npy", "")
    with pytest.raises(ValueError, match="no held-out pairs"):
        load("python/model.npz").report("again")


def test_long_tables_and_covariates_agree():
    rng = np.random.default_rng(1)
    x, y = pairs(60, 12)
    age, sex = rng.normal(size=60), rng.choice(["f", "m"], 60)
    rows = [
        (
            100 - id,
            pd.Timestamp("2021-01-01") + pd.Timedelta(days=7 * at),
            x[id, at],
            y[id, at] + age[id],
            age[id],
            sex[id],
        )
        for id in range(60)
        for at in map(int, rng.choice(12, 7, replace=False))
    ]
    visits = pd.DataFrame(rows, columns=["id", "date", "dose", "marker", "age", "sex"])
    visits.to_csv("visits.csv", index=False)
    given = "visits.csv:dose --long --scalars visits.csv:age,sex"
    oplearn(f"fit {given} visits.csv:marker --out .")
    oplearn(f"predict model.npz {given} --out predicted.csv")
    inputs, outputs = visits.drop(columns="marker"), visits.set_index(["id", "date"])["marker"]
    model = OperatorRegressor(long=True, scalars=["age", "sex"]).fit(inputs, outputs)
    for own in [model, load("model.npz", long=True)]:
        predicted = own.predict(inputs)
        same(predicted, pd.read_csv("predicted.csv", header=None, index_col=0))
        assert predicted.index.name == "id" and list(predicted.index[:2]) == [100, 99]
        assert predicted.columns[1] == pd.Timestamp("2021-01-08")
    assert model.score(inputs, outputs) == 1 - model.evaluate(inputs, outputs)["error"]


def test_meshes_agree():
    rng = np.random.default_rng(2)
    nodes = np.array([(i, j) for i in range(6) for j in range(6)]) + rng.uniform(-0.2, 0.2, (36, 2))
    corners = [6 * i + j for i in range(5) for j in range(5)]
    cells = np.array([[at, at + side, at + 7] for at in corners for side in (1, 6)])
    x = rng.normal(size=(25, 36))
    y = x @ np.exp(-((nodes[:, None] - nodes) ** 2).sum(-1)) + 0.02 * rng.normal(size=x.shape)
    at = np.array([[2.5, 2.5], [1.0, 3.3], [3.0, 1.5]])
    saved(x=x, y=y, nodes=nodes, cells=cells, at=at)
    oplearn("fit x.npy y.npy --points nodes.npy --cells cells.npy --out .")
    oplearn("predict model.npz x.npy --at at.npy --out there.npy")
    model = OperatorRegressor(points=pd.DataFrame(nodes).reset_index(names="id"), cells=cells).fit(x, y)
    same(model.predict(x, at=at), np.load("there.npy"))
    same(model.predict(x, at=at[:1]), np.load("there.npy")[:, :1])


def test_recordings_agree():
    oplearn("example .")
    rig = pd.read_csv("recording.csv").assign(run=np.arange(2000) // 1000)
    rig.to_csv("rig.csv", index=False)
    oplearn("fit rig.csv:force rig.csv:shift --series --groups rig.csv:run --out fit")
    oplearn("predict fit/model.npz new_force.csv --out new.csv --lower low.csv")
    model = OperatorRegressor(series=True).fit(rig[["time_s", "force"]], rig["shift"], groups=rig["run"])
    new = pd.read_csv("new_force.csv", index_col=0)
    for own in [model, load("fit/model.npz")]:
        pd.testing.assert_series_equal(own.predict(new), pd.read_csv("new.csv", index_col=0)["shift"])
        same(own.predict_interval(new)[0], pd.read_csv("low.csv")["shift"])
    for name, table in [("impulse", model.impulse_response()), ("frequency", model.frequency_response())]:
        pd.testing.assert_frame_equal(table, pd.read_csv(f"fit/tables/{name}_response.csv"), check_dtype=False)


def test_channels_on_their_own_points_agree():
    rng = np.random.default_rng(3)
    heat, wind, at = curves(30, 10, rng), curves(30, 6, rng), np.arange(10.0) ** 2
    rain = blur(heat) + wind[:, :1] + 0.02 * rng.normal(size=heat.shape)
    saved(heat=heat, wind=wind, rain=rain, a=at, b=np.arange(6) / 5)
    oplearn("fit -x heat.npy -x wind.npy -y rain.npy --x-points a.npy --x-points b.npy --y-points a.npy --out .")
    model = OperatorRegressor(x_points={"wind": np.arange(6) / 5, "heat": at}, y_points=at)
    same(model.fit({"heat": heat, "wind": wind}, rain).kernel().values, load("model.npz").kernel().values)


def test_a_study_agrees_from_its_file_and_from_keywords():
    Path("study.toml").write_text(
        'replicates = 5\nsample_sizes = [16, 64, 256]\nsweep.s = [0.1, 1]\noperator.name = "volterra"\n'
        'prior.variances = "j^-2"\ninputs.variances = { matern = 2, tau = 15 }\nnoise.std = "s"\n'
    )
    oplearn("study study.toml --out . --seed 3")
    keys = {"replicates": np.int64(5), "sample_sizes": 4 ** np.arange(2, 5), "sweep": {"s": (0.1, 1)}, "title": None}
    by_keywords = Study(operator="volterra", prior="j^-2", inputs={"matern": 2, "tau": 15}, noise="s", **keys)
    for study in [Study.from_file("study.toml"), by_keywords]:
        outcome, plan = copy.deepcopy(study.run(seed=3)), copy.deepcopy(study).plan(1e-3)
        pd.testing.assert_frame_equal(outcome.curves, pd.read_csv("tables/curve.csv"))
        pd.testing.assert_frame_equal(outcome.rates, pd.read_csv("tables/rates.csv"))
        assert outcome.report("python").read_text() == Path("index.html").read_text()
        assert plan.details == json.loads(oplearn("plan study.toml --error 1e-3 --json"))
        assert list(plan.table["s"]) == [0.1, 1] and plan.n == plan.table["n"][1] > plan.table["n"][0]


def test_a_study_takes_arrays_and_names_a_bad_key():
    j, common = np.arange(1.0, 9), {"inputs": "j^-2", "noise": 0.1, "modes": 8}
    for arrays, formulas in [
        ({"operator": 1 / j, "prior": pd.Series(j**-2)}, {"operator": "1/j", "prior": "j^-2"}),
        (
            {"operator": 1 / np.outer(j, j**2), "prior": np.ones((8, 8)).tolist()},
            {"operator": {"entries": "1/(j*k^2)"}, "prior": "1 + 0*k"},
        ),
    ]:
        same(*(Study(**own, **common).run().curves["expected"] for own in (arrays, formulas)))
    for keys, words in [
        ({"replicate": 5}, "replicate: unknown key"),
        ({"noise": -1}, "^noise.std: "),
        ({"seed": object()}, "^seed: "),
    ]:
        with pytest.raises(ValueError, match=words):
            Study(**{"operator": "1/j", "prior": "j^-2", **common, **keys}).run()


def test_the_command_has_the_version_and_the_exit_codes():
    assert oplearn("--version") == f"oplearn {__version__}\n"
    codes = [subprocess.run([COMMAND, *line], capture_output=True).returncode for line in (["fit", "a", "b"], ["fly"])]
    assert codes == [1, 2]
