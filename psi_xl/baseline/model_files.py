"""What users bring of their model: a scorecard or importances, as a table or as a fitted object."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from psi_xl import limits
from psi_xl.baseline.card_bins import CardLine, settings_of
from psi_xl.errors import FileError, InputError, some_of
from psi_xl.kernel.numerals import parse_number
from psi_xl.settings import Settings
from psi_xl.sources.cells import cell_text
from psi_xl.sources.population import ReadOptions, name_key
from psi_xl.sources.readers import open_file

_HEADERS = {
    "variable": (
        "variable",
        "name",
        "characteristic",
        "feature",
        "column",
        "变量",
        "变量名",
        "特征",
    ),
    "bin": ("bin", "value", "attribute", "range", "分箱", "区间", "取值"),
    "points": ("points", "score", "point", "分值", "分数", "得分"),
}
_BASE = (
    "basepoints",
    "base_points",
    "base",
    "base_score",
    "intercept",
    "constant",
    "基础分",
    "基准分",
)
_OF_A_CARD = ("edges", "closed", "groups", "bin_names", "points")

# A row of a table: its place for messages, and its cells by header.
_Row = tuple[str, dict[str, Any]]


@dataclass
class ModelSettings:
    """Settings to lay over the others. `lines` says where each variable was named."""

    changes: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, str] = field(default_factory=dict)


def _rows(given: Any, what: str) -> Iterator[_Row]:
    """Of a file or a DataFrame. A number in a file is read with the file's decimal mark."""
    if not isinstance(given, str | os.PathLike):
        for number, row in enumerate(given.to_dict("records"), 1):
            yield f"{what}, row {number}", {str(key): cell for key, cell in row.items()}
        return
    if not (path := Path(given)).is_file():
        raise FileError(f"{path}: there is no such file.")
    # pandas saves a Series under the header ",0", which looks like a row of data.
    with path.open("rb") as file:
        header = 1 if file.readline(16).strip(b"\xef\xbb\xbf\r\n") == b",0" else None
    options = ReadOptions(decimal="." if path.suffix == ".xlsx" else None, header=header)
    table, number = open_file(path, options)[0], 1
    for batch in table.read(skipped := Counter[str]()):
        limits.MODEL_LINES.check(number + len(batch), path.name)
        for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            number += 1
            row = {
                key or f"Unnamed: {place}": cell_text(cell)
                for place, (key, cell) in enumerate(zip(table.header, cells, strict=True))
            }
            for key, text in row.items():
                if (
                    text
                    and key in table.header
                    and table.decimal_of(key) == ","
                    and parse_number(text, ",") is not None
                ):
                    row[key] = repr(parse_number(text, ","))
            yield f"{path.name}, line {number + skipped['footnote']}", row


def _column(row: Mapping[str, Any], role: str) -> str | None:
    return next((key for word in _HEADERS[role] for key in row if name_key(key) == word), None)


def _text(cell: Any) -> str:
    return (cell_text(cell) or "").strip()


def _number(where: str, cell: Any, what: str) -> float | None:
    number = parse_number(_text(cell)) if _text(cell) else None
    if _text(cell) and (number is None or not math.isfinite(number)):
        raise InputError(f"{where}: the {what} must be a number, not {_text(cell)[:40]!r}.")
    return number


def _card_rows(card: Any) -> list[_Row]:
    """optbinning's Scorecard has `table`, toad's has `export`, and scorecardpy's is a dict."""
    if hasattr(card, "binning_process_"):
        card = card.table(style="summary")
    elif hasattr(card, "export"):
        card = card.export(to_frame=True, decimal=10)
    if isinstance(card, Mapping) and all(hasattr(part, "columns") for part in card.values()):
        return [row for name, part in card.items() for row in _rows(part, f"scorecard {name!r}")]
    if not (isinstance(card, str | os.PathLike) or hasattr(card, "columns")):
        raise InputError(
            "scorecard must be a file, a DataFrame, or a fitted scorecard of optbinning, toad or "
            f"scorecardpy, not {type(card).__name__}."
        )
    return list(_rows(card, "scorecard"))


def read_scorecard(card: Any, settings: Settings) -> ModelSettings:
    rows, base, name = _card_rows(card), 0.0, ""
    where, first = rows[0] if rows else ("The scorecard", {})
    variable, bin_, points = (_column(first, role) for role in _HEADERS)
    if not (variable and bin_):
        raise InputError(
            f"{where.partition(',')[0]} needs the columns variable, bin and points, "
            f"but has: {some_of(first) or 'no rows'}."
        )
    lines: dict[str, list[CardLine]] = defaultdict(list)
    for where, row in rows:
        # People name a variable on its first line only.
        name, cell = _text(row[variable]) or name, row[bin_]
        given = _number(where, row[points], "points") if points else None
        is_list = not isinstance(cell, str) and hasattr(cell, "__len__")
        if name_key(name) in _BASE and not _text(cell):
            base += given or 0
        elif not name:
            raise InputError(f"{where} names no variable.")
        else:
            lines[name].append(
                CardLine(where, list(map(_text, cell)) if is_list else _text(cell), given)
            )
    variables = {
        name: dict.fromkeys(_OF_A_CARD) for name, own in settings.variables.items() if own.bin_names
    }
    for name, own in lines.items():
        fitted = (
            card.binning_process_.get_binned_variable(name)
            if hasattr(card, "binning_process_")
            else None
        )
        variables[name] = dict.fromkeys(_OF_A_CARD) | _characteristic(own, settings, name, fitted)
    has_points = all(variables[name]["points"] for name in lines)
    changes = {"variables": variables, "base_points": base if has_points else None}
    return ModelSettings(changes, {name: own[0].where for name, own in lines.items()})


def _characteristic(
    lines: list[CardLine], settings: Settings, name: str, fitted: Any
) -> dict[str, Any]:
    """optbinning's table rounds the cuts and hides the special values, so `fitted` gives them."""
    special = [
        value for value in settings.rule(name).special if parse_number(str(value)) is not None
    ]
    is_numeric = fitted is not None and fitted.dtype == "numerical"
    if is_numeric:
        codes = fitted.special_codes
        if isinstance(codes, Mapping):
            lines = [
                line._replace(bin=list(map(_text, np.ravel(codes[line.bin]).tolist())))
                if line.bin in codes
                else line
                for line in lines
            ]
        else:
            special += [] if codes is None else list(codes)
        ends = [-math.inf, *fitted.splits.tolist(), math.inf]
        shown = [line.bin for line in lines[: len(ends) - 1]]
        lines[: len(shown)] = [
            line._replace(bin=f"[{ends[n]!r}, {ends[n + 1]!r})")
            for n, line in enumerate(lines[: len(shown)])
        ]
    entries = settings_of(
        lines, list(map(float, special)), is_text=settings.of(name).kind == "text"
    )
    if is_numeric and len(set(shown)) == len(entries["bin_names"]):
        names = dict(zip(entries["bin_names"], shown, strict=True))
        entries |= {
            "bin_names": shown,
            "points": {names.get(k, k): n for k, n in entries["points"].items()},
        }
    return entries


def _weights(given: Any) -> Iterator[tuple[str, str, Any]]:
    """Where each entry stands, its variable and its weight."""
    if isinstance(given, str | os.PathLike) or hasattr(given, "columns"):
        for where, row in _rows(given, "importance"):
            columns = [key for key in row if not key.startswith("Unnamed") or len(row) == 2]
            variable = _column(row, "variable") or columns[0]
            if len(others := [key for key in columns if key != variable]) != 1:
                others = [
                    key
                    for key in others
                    if name_key(key) in ("weight", "importance", "gain", "重要性")
                ]
            if not others:
                raise InputError(
                    f"{where.partition(',')[0]} needs two columns: variable and weight."
                )
            yield where, _text(row[variable]), row[others[0]]
    elif hasattr(given, "items"):
        yield from (("importance", str(name), weight) for name, weight in given.items())
    else:
        yield from (("importance", *entry) for entry in zip(*_of_model(given), strict=True))


def _of_model(model: Any) -> tuple[Sequence[str], Sequence[float]]:
    def first(*names: str) -> Any:
        return next(
            (found for name in names if (found := getattr(model, name, None)) is not None), None
        )

    names, weights = (
        first("feature_names_in_", "feature_name_", "feature_names_"),
        first("feature_importances_", "coef_"),
    )
    if names is None or weights is None or np.size(weights) != len(names):
        raise InputError(
            "importance must be a file, a mapping, or a model that was fitted on a DataFrame and "
            f"has feature_importances_ or coef_. This {type(model).__name__} is none of these."
        )
    return list(map(str, names)), np.abs(np.ravel(weights)).astype(float).tolist()


def read_importance(given: Any, settings: Settings) -> ModelSettings:
    weights: dict[str, float | None] = {}
    found = ModelSettings()
    for where, name, cell in _weights(given):
        weight = _number(where, cell, "weight")
        if weight is None or weight < 0 or name in weights:
            raise InputError(f"{where}: {name!r} needs one weight, of 0 or more.")
        weights[name], found.lines[name] = weight, where
    if not any(weights.values()):
        raise InputError("importance gives no variable a weight above 0.")
    earlier = {name: None for name, own in settings.variables.items() if own.importance is not None}
    used = {name: weight for name, weight in weights.items() if weight}
    found.changes = {"variables": {name: {"importance": n} for name, n in (earlier | used).items()}}
    return found
