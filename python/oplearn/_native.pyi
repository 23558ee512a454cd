from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, final

import numpy as np
from _typeshed import StrPath
from numpy.typing import NDArray
from typing_extensions import Self

__all__ = [
    "BAND",
    "LEVEL",
    "VERSION",
    "Models",
    "Report",
    "Source",
    "Study",
    "fit",
    "main",
    "predict",
    "predict_array",
]

VERSION: str
LEVEL: float
BAND: str

_Array: TypeAlias = NDArray[np.float64]
_Spread: TypeAlias = tuple[str] | tuple[str, bool, float] | None

class _Channel(TypedDict):
    name: str
    shape: list[int]
    is_covariate: bool
    titles: list[str]
    coordinates: list[float] | None
    is_dated: bool
    axis: str | None

@final
class Source:
    @staticmethod
    def array(name: str, values: _Array) -> Source: ...
    @staticmethod
    def frame(name: str, columns: Iterable[tuple[str, _Array | tuple[list[str], bool]]], labels: int) -> Source: ...

@final
class Models:
    def __new__(cls, bytes: bytes) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @staticmethod
    def load(path: StrPath) -> Models: ...
    def save(self, path: StrPath) -> None: ...
    def is_series(self) -> bool: ...
    def channels(self) -> list[list[_Channel]]: ...
    def coordinates_of(self, points: int) -> list[list[float] | None]: ...
    def score(self, data: object, output: str | None) -> tuple[str, list[str]]: ...
    def kernel(self, input: str | None, output: str | None) -> dict[str, Any]: ...
    def figures(self, of_kernel: bool, input: str | None, output: str | None) -> list[str]: ...
    def response(self, by_frequency: bool) -> str: ...
    def plan(self, error: float | None, noise_free: bool, output: str | None) -> str: ...

@final
class Report:
    def __new__(cls, files: Sequence[tuple[str, bytes]], inputs: Sequence[StrPath]) -> Self: ...
    def __getnewargs__(self) -> tuple[list[tuple[str, bytes]], list[Path]]: ...
    def write(self, folder: StrPath) -> Path: ...

@final
class Study:
    def __new__(cls, keys: dict[str, Any]) -> Self: ...
    @staticmethod
    def read(path: StrPath) -> Study: ...
    def run(self, seed: int | None) -> tuple[Report, str]: ...
    def plan(self, error: float) -> str: ...

def fit(data: object, estimator: object) -> tuple[Models, Report, str]: ...
def predict(
    models: Models, data: object, spread: _Spread, at: Source | Sequence[int] | None, inverse: bool, output: str | None
) -> tuple[list[list[_Array]], list[list[str]], list[str]]: ...
def predict_array(
    models: Models, values: object, spread: _Spread, labels: object
) -> tuple[list[list[_Array]], list[str]] | None: ...
def main(words: Sequence[str]) -> int: ...
