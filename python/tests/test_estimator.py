"""As scikit-learn uses it."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import pairs, same
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from oplearn import Notice, OperatorRegressor

pytestmark = pytest.mark.filterwarnings("ignore::oplearn.Notice")


def test_the_checks_of_scikit_learn_pass():
    results = check_estimator(OperatorRegressor(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 45


def test_a_pickle_predicts_and_reports_the_same(model, tmp_path):
    x = pairs(seed=1)[0]
    for at, other in enumerate([pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]):
        np.testing.assert_array_equal(other.predict_interval(x), model.predict_interval(x))
        assert other.report(tmp_path / str(at)).read_text() == model.report(tmp_path / "own").read_text()
    with pytest.raises(NotFittedError):
        clone(model).predict(x)


def test_it_beats_ridge_in_cross_validation_with_workers():
    x, y = pairs(points=32)
    ours, ridge = (cross_val_score(own, x, y, cv=3, n_jobs=2) for own in (OperatorRegressor(), RidgeCV()))
    assert (ridge < ours).all() and (ours < 1).all()


def test_a_search_in_a_pipeline_finds_the_structure():
    x, y = pairs()
    pipeline = make_pipeline(
        FunctionTransformer(lambda x: x[:, ::-1] ** 3), FunctionTransformer(np.cbrt), OperatorRegressor()
    )
    search = GridSearchCV(pipeline, {"operatorregressor__structure": ["mean", "ridge"]}, cv=3).fit(x, y)
    assert search.best_params_ == {"operatorregressor__structure": "ridge"}
    assert (
        search.predict(
            x,
        ).shape
        == y.shape
    )


def test_the_score_is_r2_without_the_gaps(model):
    x, y = pairs(seed=1)
    predicted = model.predict(x)
    assert model.score(x, y) == r2_score(y, predicted)
    gapped = y.copy()
    gapped[:10, 0] = gapped[:, 1] = np.nan
    expected = [r2_score(y[10:, 0], predicted[10:, 0]), *r2_score(y[:, 2:], predicted[:, 2:], multioutput="raw_values")]
    same(model.score(x, gapped), np.mean(expected))
    same(model.score(pd.DataFrame(x), pd.DataFrame(y).iloc[::-1, ::-1]), model.score(x, y))


def test_a_second_fit_leaves_nothing_of_the_first():
    x, y = pairs()
    model = OperatorRegressor().fit(pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y))
    assert list(model.feature_names_in_[:2]) == ["x0", "x1"]
    model.fit(x[:, :8], y[:, 0])
    assert not hasattr(model, "feature_names_in_") and model.predict(x[:, :8]).shape == (40,)


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"structure": "round"}, "structure: 'round' is none of .*'diagonal'"),
        ({"noise": -1}, "noise: -1 is not a positive number"),
        ({"noise": "much"}, "noise: 'much' is not a number"),
        ({"input_noise": [0.1, 0.2]}, "input_noise: there are 2 values for 1 inputs"),
        ({"series": True, "basis": "sine"}, "basis: it does not go with a recording"),
        ({"time": "t"}, "time: it goes with series=True"),
        ({"long": "z"}, "long: 'z' is none of"),
        ({"scalars": ["age"]}, "scalars: X has no column or channel named 'age'"),
        ({"points": np.arange(5.0)}, "points: there are 5 coordinates"),
    ],
)
def test_a_bad_setting_is_named_as_its_keyword(settings, words):
    with pytest.raises(ValueError, match=words):
        OperatorRegressor(**settings).fit(*pairs())


def test_bad_data_get_the_library_s_message_in_python_s_terms(model):
    x, y = pairs()
    with pytest.raises(ValueError, match="X has 40 curves of 16 points, and y has 39"):
        OperatorRegressor().fit(x, y[1:])
    with pytest.raises(ValueError, match="transpose, so that the first axis counts them"):
        OperatorRegressor().fit(x, y.T)
    with pytest.raises(ValueError, match="level is 95"):
        model.predict_interval(x, level=95)
    x[2, 5] = np.inf
    with pytest.raises(ValueError, match=r"X: the value at \[2, 5\] is infinite"):
        model.predict(x)


@pytest.mark.filterwarnings("error::oplearn.Notice")
def test_notices_are_warnings_from_the_caller_s_line(model):
    x, y = pairs()
    y[3, 7] = -999
    with pytest.warns(Notice) as seen:
        OperatorRegressor().fit(x, y)
    assert str(seen[0].message).startswith("y at [3, 7]: −999 fits neither") and seen[0].filename == __file__
    x[1], x[4] = np.nan, 100 * x[4]
    with pytest.warns(Notice) as seen:
        predicted = model.predict(x)
    assert [str(own.message).split(": ")[1] for own in seen] == ["position 1", "position 4"]
    assert list(np.isnan(predicted).any(axis=1).nonzero()[0]) == [1]
