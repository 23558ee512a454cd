"""The scikit-learn estimator."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from . import _data, _forms, _native, _scores, results

# An array, a DataFrame or a Series, or a dict with one for each channel.
Functions: TypeAlias = ArrayLike | pd.DataFrame | Mapping[str, Any]
Points: TypeAlias = ArrayLike | Mapping[str, ArrayLike] | None
Band: TypeAlias = Literal["mean", "observation"]
BAND = cast(Band, _native.BAND)


class OperatorRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Learns the linear operator that takes each input function to its output, with error bands and nothing to tune.

    The first axis of X and of y counts the functions, up to three more hold each one's values, and NaN marks a gap.
    Several channels are the entries of a dict, or the upper level of a DataFrame's columns.

    Parameters
    ----------
    structure, basis : str, optional
        Use only candidates of this structure, or in this basis.
    prior : str, optional
        The prior variances, as a formula in j, or in j and k.
    noise : float, optional
        The standard deviation of white noise at each output point.
    input_noise : float or sequence of float, optional
        The same in the inputs, for all or for each.
    fit_intercept : bool
        Without one, a zero input has a zero output.
    scalars : list or bool, optional
        The columns or channels of X that are covariates, or True for all. Words and categories are factors.
    long : bool, "x" or "y"
        Whether a row of both sides, or of one, is an id, a coordinate and some values.
    channel_axis : int or pair, optional
        The axis of an array that counts channels: for both sides, or for X and for y.
    points, x_points, y_points : array or dict of arrays, optional
        The coordinates of both sides, or of one, where the columns do not give them. A mesh has a node in each row.
    cells : array or dict of arrays, optional
        The triangles or tetrahedra of each mesh.
    series : bool
        The data are one recording: a row is a moment, and each column a signal.
    time : str, optional
        The column of a recording's times, if they are not its index.

    Attributes
    ----------
    error_ : float
        The held-out squared error over that of the mean. It is averaged over several outputs.
    assessment_ : dict
        All that cross-validation found, as in `results.json`. Several outputs have one each, by name.
    candidates_ : DataFrame
        Each candidate's held-out error and weight.
    notes_ : list of str
        What was read and found.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def __init__(
        self,
        *,
        structure: str | None = None,
        basis: str | None = None,
        prior: str | None = None,
        noise: float | None = None,
        input_noise: float | Sequence[float] | None = None,
        fit_intercept: bool = True,
        scalars: Sequence[str | int] | str | bool | None = None,
        long: bool | Literal["x", "y"] = False,
        channel_axis: int | tuple[int | None, int | None] | None = None,
        points: Points = None,
        x_points: Points = None,
        y_points: Points = None,
        cells: Points = None,
        series: bool = False,
        time: str | None = None,
    ) -> None:
        self.structure = structure
        self.basis = basis
        self.prior = prior
        self.noise = noise
        self.input_noise = input_noise
        self.fit_intercept = fit_intercept
        self.scalars = scalars
        self.long = long
        self.channel_axis = channel_axis
        self.points = points
        self.x_points = x_points
        self.y_points = y_points
        self.cells = cells
        self.series = series
        self.time = time

    def fit(self, X: Functions, y: Functions, groups: ArrayLike | None = None) -> "OperatorRegressor":
        """Pairs of one of the `groups` are held out together. In a recording, each group is a run."""
        if y is None:
            raise ValueError("OperatorRegressor requires y to be passed, but the target y is None")
        X, y = _data.given(X), _data.given(y)
        if isinstance(X, np.ndarray) and np.ndim(y) == 1 and not self.series:
            check_array(X, allow_nd=True, ensure_all_finite=False)  # scikit-learn refuses two vectors.
        points = [self.points if own is None else own for own in (self.x_points, self.y_points)]
        data = self._read(X, y, [], points=points, cells=self.cells, groups=groups)
        models, report, text = _native.fit(data, self)
        said = json.loads(text)
        self._adopt(models, X, y)
        names = [own["name"] for own in models.channels()[1]]
        assessments = [assessment for assessment, _ in said["outputs"]]
        tables = [results.table(table) for _, table in said["outputs"]]
        self.error_ = float(np.mean([own["error"] for own in assessments]))
        self.assessment_ = assessments[0] if len(names) == 1 else dict(zip(names, assessments, strict=True))
        self.candidates_ = tables[0] if len(names) == 1 else pd.concat(tables, keys=names, names=["output", None])
        self.notes_: list[str] = said["notes"]
        self._report: _native.Report | None = report
        self._summary: str = said["summary"]
        results.warn(said["notices"])
        return self

    def predict(
        self,
        X: Functions,
        return_std: bool = False,
        *,
        band: Band = BAND,
        at: ArrayLike | tuple[int, ...] | None = None,
        points: Points = None,
        cells: Points = None,
        resample: bool = False,
        groups: ArrayLike | None = None,
    ) -> Any:
        """The output for each input, in the form that y had. A table gets a table, with its own index.

        Parameters
        ----------
        return_std : bool
            Also return the standard deviations. 1.96 of them are the half width of the pointwise 95% band.
        band : "observation" or "mean"
            Whether they are those of a new measurement, or of the noise-free response.
        at : array, tuple or int, optional
            Where to predict: coordinates, or a shape. The default is the training outputs' points.
        points, cells : optional
            Those of X, if they differ from the training inputs'.
        resample : bool
            Inputs of another shape cover the same domain. A recording is brought to the model's step.
        groups : array, optional
            The run of each row of a recording.
        """
        arrays = self._predict(X, (band,) if return_std else None, at, points, cells, resample, groups)
        return tuple(arrays) if return_std else arrays[0]

    def predict_interval(
        self,
        X: Functions,
        band: Band = BAND,
        level: float = _native.LEVEL,
        *,
        whole_curve: bool = False,
        at: ArrayLike | tuple[int, ...] | None = None,
        points: Points = None,
        cells: Points = None,
        resample: bool = False,
        groups: ArrayLike | None = None,
    ) -> tuple[Any, Any]:
        """The lower and the upper edge of a band that holds its target with the probability `level`.

        It does so at each point, or at all points of a `whole_curve` at once. The other keywords are `predict`'s.
        """
        _, lower, upper = self._predict(X, (band, whole_curve, level), at, points, cells, resample, groups)
        return lower, upper

    def predict_inverse(
        self, y: Functions, *, output: str | None = None, points: Points = None, resample: bool = False
    ) -> Any:
        """Runs a diagonal model backwards: the most probable input for each noisy output. Name one of several."""
        models, is_long = self._fitted(), _data.long_sides(self.long)[1]
        data = _data.read(
            _data.given(y), None, [], series=self.series, long=is_long, points=[points, None], resample=resample
        )
        arrays, labels, notices = _native.predict(models, data, None, None, True, output)
        results.warn(notices)
        return self._input_form.of(arrays[0], _forms.index(data, labels, len(arrays[0][0])))

    def evaluate(
        self,
        X: Functions,
        y: Functions,
        *,
        output: str | None = None,
        x_points: Points = None,
        y_points: Points = None,
        cells: Points = None,
        resample: bool = False,
        groups: ArrayLike | None = None,
    ) -> dict[str, Any]:
        """The `error`, `relative_l2` and `coverage` on test data, as `oplearn score --json` prints them."""
        models = self._fitted()
        data = self._read(
            _data.given(X),
            _data.given(y),
            self._inputs,
            points=[x_points, y_points],
            cells=cells,
            groups=groups,
            resample=resample,
        )
        scores, notices = models.score(data, output)
        results.warn(notices)
        return dict(json.loads(scores))

    def score(self, X: Functions, y: Functions, sample_weight: ArrayLike | None = None) -> float:
        """scikit-learn's R², averaged over the output points, without the gaps in y.

        Where y does not line up with the predictions, as a long table does not, it is 1 less `evaluate`'s error.
        """
        pair = None if _data.long_sides(self.long)[1] else _scores.lined_up(_data.given(y), self.predict(X))
        if pair is not None:
            return _scores.r2(*pair, sample_weight)
        if sample_weight is not None:
            raise ValueError("sample_weight: y does not line up with the predictions, so its rows cannot be weighed")
        return 1 - float(self.evaluate(X, y)["error"])

    def kernel(self, input: str | None = None, output: str | None = None) -> results.Kernel:
        """What was learnt, with standard errors: from all inputs to all outputs, or only for those that are named."""
        models = self._fitted()
        return results.Kernel(**models.kernel(input, output), figures=partial(models.figures, True, input, output))

    def impulse_response(self) -> pd.DataFrame:
        """Of a recording: the impulse and the step response at each lag, with their standard errors."""
        return results.table(json.loads(self._fitted().response(False)))

    def frequency_response(self) -> pd.DataFrame:
        """Of a recording: the gain, and the phase in degrees, at each frequency in cycles per unit of time."""
        return results.table(json.loads(self._fitted().response(True)))

    def plan(self, error: float | None = None, *, noise_free: bool = False, output: str | None = None) -> results.Plan:
        """How many pairs bring the error down to `error`: on new measurements, or on the `noise_free` response.

        Without a target, it foretells how the error would fall. Name one `output` of several.
        """
        return results.plan(self._fitted().plan(error, noise_free, output))

    def figures(self) -> list[str]:
        """As SVG documents: each output's gains or kernel, or the Bode plots of a recording."""
        return self._fitted().figures(False, None, None)

    def report(self, folder: str | PathLike[str]) -> Path:
        """Writes what `oplearn fit` does, the model included, and returns the path of the HTML page."""
        self._fitted()
        if self._report is None:
            raise ValueError("a model's file has no held-out pairs to report on; write the report after the fit")
        return self._report.write(folder)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a `.npz` file that `load` and the command line read, in this version and in every later one."""
        self._fitted().save(path)

    def _adopt(self, models: _native.Models, X: Any = None, y: Any = None) -> None:
        """Takes some models, and the data that they were fitted to if those are known."""
        self._models, self._summary = models, "A model from a file"
        self._report = None
        self._inputs, outputs = models.channels()
        axis = self.channel_axis[1] if isinstance(self.channel_axis, Sequence) else self.channel_axis
        is_long, first = _data.long_sides(self.long), self._inputs[0]
        self._output_form = _forms.form(outputs, None if is_long[1] else y, axis)
        is_alone = len(self._inputs) == 1 and not first["is_covariate"] and not models.is_series()
        is_plain = is_alone and not is_long[0] and not isinstance(X, Mapping)
        self._input_form = _forms.form([first], X if is_plain else None)
        self._shape = first["shape"] if is_alone else []
        # A table with these very columns needs no matching.
        self._columns = X.columns if is_plain and isinstance(X, pd.DataFrame) else None
        if X is None or isinstance(X, Mapping):
            self.n_features_in_ = sum((own["shape"] or [1])[0] for own in self._inputs)
        else:
            self.n_features_in_ = (*X.shape, 1)[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)

    def _fitted(self) -> _native.Models:
        if not hasattr(self, "_models"):
            check_is_fitted(self)
        return self._models

    def _read(self, X: Any, y: Any, known: "list[_native._Channel]", **more: Any) -> _data.Data:
        layout = {key: getattr(self, key) for key in ("series", "scalars", "long", "channel_axis", "time")}
        return _data.read(X, y, known, **layout, **more)

    def _predict(
        self,
        X: Any,
        spread: "_native._Spread",
        at: Any,
        points: Points,
        cells: Points,
        resample: bool,
        groups: ArrayLike | None,
    ) -> list[Any]:
        """The mean, and then what the `spread` asks for."""
        models, found, index, where = self._fitted(), None, None, None
        if type(X) is not np.ndarray or X.dtype.char != "d":
            X = _data.given(X)
        if at is points is cells is groups is None and not self.long:
            if self._columns is not None and isinstance(X, pd.DataFrame) and self._columns.equals(X.columns):
                index = X.index
            found = _native.predict_array(models, X if index is None else X.to_numpy(), spread, index)
        if found:
            arrays, notices = found
        else:
            if points is None and not resample:
                self._check_width(X)
            data = self._read(
                X, None, self._inputs, points=[points, None], cells=cells, groups=groups, resample=resample
            )
            place = None if at is None else _forms.place(at)
            arrays, labels, notices = _native.predict(models, data, spread, place, False, None)
            index = _forms.index(data, labels, len(arrays[0][0]))
            where = None if at is None else _forms.labels_at(at, models, arrays[0][0].shape[1])
        if notices:
            results.warn(notices)
        return [self._output_form.of(kind, index, where) for kind in arrays]

    def _check_width(self, X: Any) -> None:
        """scikit-learn's rules for an array of curves, in its words. The library takes a vector as one function."""
        wanted = self._shape[0] if len(self._shape) == 1 and not self.long else 1
        if wanted > 1 and isinstance(X, np.ndarray) and X.ndim <= 2:
            if check_array(X, ensure_all_finite=False).shape[1] != wanted:
                raise ValueError(
                    f"X has {X.shape[1]} features, but OperatorRegressor is expecting {wanted} features as input. "
                    "If they cover the same domain, give their points, or resample=True"
                )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_models")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = tags.target_tags.multi_output = True
        return tags

    @property
    def _repr_html_(self) -> Callable[[], str]:
        if not self.__sklearn_is_fitted__():
            return cast(Callable[[], str], super()._repr_html_)
        return lambda: results.page(f"{self!r}\n{self._summary}", self.figures())

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        return {"text/plain": repr(self)} | ({"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {})


def load(path: str | PathLike[str], **params: Any) -> OperatorRegressor:
    """Reads a model of `OperatorRegressor.save` or of `oplearn fit`.

    The `params` say how new data are laid out, such as `long=True` or `channel_axis=1`.
    """
    models = _native.Models.load(path)
    params.setdefault("series", models.is_series())
    estimator = OperatorRegressor(**params)
    estimator._adopt(models)
    return estimator
