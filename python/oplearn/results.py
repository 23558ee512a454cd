"""What a model or a study answers, and how it shows itself."""

import base64
import html
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ._sources import Array


class Notice(UserWarning):
    """Something in the data was changed, left out or is in doubt."""


def warn(notices: Iterable[str]) -> None:
    """Each is blamed on the first caller outside this package."""
    for notice in notices:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
            level, frame = level + 1, frame.f_back
        warnings.warn(notice, Notice, stacklevel=level)


def table(given: dict[str, Any]) -> pd.DataFrame:
    """One of the library's tables, from its JSON."""
    rows = [[np.nan if cell is None else cell for cell in row] for row in given["rows"]]
    return pd.DataFrame(rows, columns=given["columns"])


def _labels(texts: list[str]) -> "pd.Index[Any]":
    try:
        return pd.Index([float(text) for text in texts])
    except ValueError:
        return pd.Index(texts)


def page(text: str, figures: Iterable[str]) -> str:
    """HTML for a notebook, of the library's text and its figures in SVG."""
    sources = ("data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode() for svg in figures)
    images = "".join(f'<div><img src="{source}" alt="figure" style="max-width:100%"></div>' for source in sources)
    # Tables are aligned by blanks, and some themes give `pre` the font of the text.
    style = "font-family:monospace; white-space:pre-wrap; word-break:normal; margin-bottom:1em"
    return f'<pre style="{style}">{html.escape(text.rstrip())}</pre>{images}'


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """β and a of y(t) = a(t) + ∫ β(t, s) x(s) ds, in the data's units.

    `values` is β, with a row for each output point and a column for each input point, and `sd` has its standard
    errors. The integral is a sum with `weights`, so that a prediction is `intercept + values @ (weights * x)`.
    Several inputs stand side by side, and several outputs one above the other.
    """

    values: Array
    sd: Array
    intercept: Array
    intercept_sd: Array
    weights: Array
    rows: list[tuple[str, list[str]]]
    columns: list[str]
    summary: str
    # Draws it, as SVG documents.
    figures: Callable[[], list[str]]

    def to_frame(self) -> pd.DataFrame:
        """β, labelled as by `oplearn kernel`: points without names or coordinates count from 1."""
        levels = [_labels(texts).rename(name) for name, texts in self.rows]
        index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
        return pd.DataFrame(self.values, index, _labels(self.columns))

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return page(self.summary, self.figures())


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """How many pairs, or steps of a recording, a target error needs. `details` is what `oplearn plan --json` prints."""

    details: dict[str, Any]
    text: str
    figures: list[str] = field(default_factory=list)

    @property
    def n(self) -> int | None:
        """The least that is enough, for every study of a sweep. It is `None` if none is, and without a target."""
        needed = [plan.get("n") for _, plan in self._members()]
        return None if None in needed else max(filter(None, needed))

    @property
    def reason(self) -> str | None:
        """Why no number is enough, or the condition under which `n` is."""
        return next(filter(None, (plan.get("reason") for _, plan in self._members())), None)

    @property
    def table(self) -> pd.DataFrame:
        """For a model, the errors that are foretold. For a study, what each test measure needs."""
        return pd.DataFrame(
            [swept | row for swept, plan in self._members() for row in plan.get("tests") or plan["curve"]]
        )

    def _members(self) -> list[tuple[dict[str, float], dict[str, Any]]]:
        members = self.details.get("members", [{"values": [], "plan": self.details}])
        return [(dict(zip(self.details.get("names", []), own["values"], strict=True)), own["plan"]) for own in members]

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        return page(self.text, self.figures)


def plan(text: str) -> Plan:
    """From the library's JSON."""
    fields = json.loads(text)
    warn(fields.pop("warnings"))
    return Plan(**fields)
