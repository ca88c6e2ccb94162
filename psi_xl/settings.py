"""What a user can set, in `monitor.toml`, as options, or as keyword arguments."""

import math
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from psi_xl import limits
from psi_xl.errors import FileError, InputError, did_you_mean
from psi_xl.kernel.edges import just_under
from psi_xl.kernel.fit import BINS, Rule
from psi_xl.kernel.numerals import DecimalMark
from psi_xl.kernel.significance import ALPHA, CHANCE
from psi_xl.kernel.stability import (
    ACT,
    FLOOR,
    MIN_ROWS,
    WATCH,
    check_chance,
    check_floor,
    check_thresholds,
)
from psi_xl.sources.periods import DateOrder, Grain
from psi_xl.sources.population import Kind, ReadOptions, match_column, name_key
from psi_xl.wording import Language

# The tree is missing on purpose: it overstates PSI, so it never feeds a trend or a status.
FrozenMethod = Literal["quantile", "width"]
Side = Literal["left", "right"]
Embedding = Literal["auto", "all", "none"]
MOST_MIN_ROWS = 1_000_000_000
# Entries of a settings file that are read before the settings are made.
_FILES = ("baseline", "scorecard", "importance")
_LISTS = ("columns", "exclude", "bad", "good", "sheets", "missing", "special", "names")


class VariableSettings(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """What is None here is as in the general settings."""

    label: str | None = None
    kind: Kind | None = None
    method: FrozenMethod | None = None
    bins: int | None = None
    edges: list[float] | None = None
    closed: Side | list[Side] | None = None
    groups: list[list[str]] | None = None
    bin_names: list[str] | None = None
    special: list[float | str] | None = None
    min_share: float | None = None
    watch: float | None = None
    act: float | None = None
    points: list[float] | dict[str, float] | None = None
    importance: float | None = None

    @property
    def sides(self) -> list[Side]:
        """For each edge, the side on which the bins that meet there are closed."""
        return (
            self.closed
            if isinstance(self.closed, list)
            else [self.closed or "right"] * len(self.edges or ())
        )

    @property
    def counted_edges(self) -> list[float] | None:
        """The edges as FREQUENCY takes them."""
        if not self.edges or "left" not in self.sides:
            return self.edges
        return [
            just_under(at) if side == "left" else at
            for at, side in zip(self.edges, self.sides, strict=True)
        ]

    def check(self) -> None:
        if (self.closed and not self.edges) or len(self.sides) != len(self.edges or ()):
            raise InputError("closed needs edges, and as a list one side for each.")
        if "left" in self.sides and not all(map(math.isfinite, self.edges or ())):
            raise InputError("edges must be finite. The first and the last bin are open already.")
        levels = [level for group in self.groups or () for level in set(group)]
        if self.groups is not None and (
            self.edges or not all(self.groups) or len(set(levels)) < len(levels)
        ):
            raise InputError(
                "groups must be lists of levels, with each level in one, and no edges."
            )
        bins = len(self.groups) if self.groups else len(self.edges) + 1 if self.edges else 0
        if self.bin_names and not len(set(self.bin_names)) == len(self.bin_names) == bins:
            raise InputError(
                f"bin_names needs edges or groups, and one name for each of {bins} bins."
            )
        if "left" in self.sides and "right" in self.sides and not self.bin_names:
            raise InputError("Bins that are closed on different sides need bin_names.")
        if self.importance is not None and not 0 <= self.importance < math.inf:
            raise InputError(f"importance must be 0 or more, not {self.importance!r}.")


_AS_IN_GENERAL = VariableSettings()


class Settings(Struct, forbid_unknown_fields=True):
    model: str = ""
    lang: Language = "en"
    values: Embedding = "auto"

    period: str | None = None
    every: Grain | None = None
    columns: list[str] = []
    exclude: list[str] = []
    segment: str | list[str] | None = None
    weight: str | None = None
    score: str | None = None
    target: str | None = None
    bad: list[str] = []
    good: list[str] = []
    pd: str | None = None
    cutoff: float | None = None
    base_points: float | None = None
    binned: bool = False

    method: FrozenMethod = "quantile"
    bins: int = BINS
    special: list[float | str] = []
    min_share: float = 0.0

    watch: float = WATCH
    act: float = ACT
    floor: float = FLOOR
    min_rows: int = MIN_ROWS
    alpha: float = ALPHA
    chance: float = CHANCE
    warn: float = 0.05
    gini_watch: float = 0.10
    gini_act: float = 0.20
    ratio_watch: float = 1.25
    ratio_act: float = 1.5

    encoding: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheets: list[str] = []
    missing: list[str] = []
    table: str | None = None
    header: int | Literal["none"] | None = None
    names: list[str] = []
    time_zone: str | None = None
    rename: dict[str, str] = {}

    variables: dict[str, VariableSettings] = {}

    def __post_init__(self) -> None:
        check_floor(self.floor)
        check_chance(self.chance)
        for name, share in (("alpha", self.alpha), ("warn", self.warn)):
            if not 0 < share < 1:
                raise InputError(f"{name} must be between 0 and 1, not {share!r}.")
        if not 1 <= self.min_rows <= MOST_MIN_ROWS:
            raise InputError(f"min_rows must be from 1 to {MOST_MIN_ROWS:,}.")
        if isinstance(self.header, int) and self.header < 1:
            raise InputError(f'header must be a row from 1, or "none", not {self.header}.')
        if (self.bad or self.good) and not self.target:
            raise InputError("bad and good need target: the column that holds the outcome.")
        if self.cutoff is not None and not (self.score and math.isfinite(self.cutoff)):
            raise InputError("cutoff must be a number, and needs score: the column that it cuts.")
        for name, least in (("gini", 0), ("ratio", 1)):
            watch, act = getattr(self, f"{name}_watch"), getattr(self, f"{name}_act")
            if not least < watch <= act < math.inf:
                raise InputError(
                    f"{name}_watch must be above {least} and at most {name}_act, "
                    f"not {watch!r} and {act!r}."
                )
        limits.NAME_LENGTH.check(len(self.model), "model")
        for name in ("", *self.variables):
            try:
                limits.NAME_LENGTH.check(len(self.of(name).label or ""), "label")
                self.of(name).check()
                self.rule(name)
                check_thresholds(*self.thresholds(name))
            except InputError as error:
                raise InputError(f"variable {name!r}: {error}" if name else str(error)) from None

    def of(self, variable: str) -> VariableSettings:
        if variable in self.variables or not self.variables:
            return self.variables.get(variable, _AS_IN_GENERAL)
        name = match_column(variable, list(self.variables))
        return _AS_IN_GENERAL if name is None else self.variables[name]

    def rule(self, variable: str) -> Rule:
        own = self.of(variable)
        rule = Rule.of(
            _first(own.counted_edges, own.bins, self.bins),
            own.method or self.method,
            _first(own.special, self.special),
            _first(own.min_share, self.min_share),
        )
        return replace(rule, stored=True)

    @property
    def roles(self) -> dict[str, str]:
        """The columns that have another job than to be monitored. Binned counts have none."""
        given = {"period": self.period, "weight": self.weight, "target": self.target}
        # A PD may be the score too, and is then monitored.
        given["pd"] = None if name_key(self.pd or "") == name_key(self.score or "") else self.pd
        return {role: column for role, column in given.items() if column and not self.binned}

    @property
    def segments(self) -> list[str]:
        """The segment columns."""
        return (
            [self.segment]
            if self.segment and isinstance(self.segment, str)
            else list(self.segment or [])
        )

    def thresholds(self, variable: str) -> tuple[float, float]:
        own = self.of(variable)
        return _first(own.watch, self.watch), _first(own.act, self.act)

    def reading(self, **changes: Any) -> ReadOptions:
        shared = ReadOptions.__dataclass_fields__.keys() & self.__struct_fields__
        given = {name: getattr(self, name) for name in shared}
        given |= {"segment": next(iter(self.segments), None), "other_segments": self.segments[1:]}
        return ReadOptions(**{**given, "every": self.every or "month", **changes})

    def changed(self, changes: Mapping[str, Any], where: str = "") -> "Settings":
        """These settings with `changes` checked and laid over them, variable by variable."""
        merged = msgspec.to_builtins(self)
        try:
            own_changes = dict(changes.get("variables") or {})
            for name, own in own_changes.items():
                earlier = [old for old in self.variables if old == name or old not in own_changes]
                merged["variables"].setdefault(match_column(name, earlier) or name, {}).update(own)
            for old, new in dict(changes.get("rename") or {}).items():
                merged["rename"][_newest_name(old, new, merged["rename"])] = new
            for key in changes.keys() - {"variables", "rename"}:
                # None leaves a setting as it is, unless it can be None itself.
                if changes[key] is not None or getattr(Settings(), key, None) is None:
                    merged[key] = _as_typed(key, changes[key])
            return msgspec.convert(merged, Settings)
        except (msgspec.ValidationError, ValueError, TypeError, OverflowError) as error:
            raise InputError((f"{where}: " if where else "") + _in_words(error)) from None


def _first(*values: Any) -> Any:
    return next(value for value in values if value is not None)


def _newest_name(old: str, new: str, rename: Mapping[str, str]) -> str:
    """A column that is renamed again goes on from its last name, so that old files still read."""
    for _ in rename:
        old = old if rename.get(old, new) == new else rename[old]
    return old


def _as_typed(key: str, value: Any) -> Any:
    """Take one value where a list is due, and numbers where their text is."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if key == "segment" and isinstance(value, list | tuple):
        names = list({name_key(str(name)): str(name) for name in value}.values())
        return names if len(names) > 1 else next(iter(names), None)
    if key not in _LISTS:
        return int(value) if key == "header" and str(value).isdecimal() else value
    values = list(value) if isinstance(value, list | tuple | set) else [value]
    return values if key == "special" else list(map(str, values))


def _in_words(error: Exception) -> str:
    problem, _, place = str(error).partition(" - at `$.")
    key = place.rstrip("`").replace("[...]", "")
    owner = VariableSettings if key.startswith("variables") else Settings
    if unknown := re.search(r"unknown field `(.*)`", problem):
        hint = did_you_mean(unknown[1], (*owner.__struct_fields__, *_FILES))
        return f"{unknown[1]!r} is not a setting. {hint}"
    if choice := re.search(r"Invalid enum value '(.*)'", problem):
        kinds = owner.__annotations__[key.rpartition(".")[2]]
        choices = [
            c for kind in get_args(kinds) for c in get_args(kind) or [kind] if type(c) is str
        ]
        return f"{key} cannot be {choice[1]!r}. {did_you_mean(choice[1], choices)}"
    return f"{key}: {problem}." if key else problem


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The entries of a settings file. A file that it names is found from the file's folder."""
    file = Path(path)
    try:
        entries = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FileError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{file.name} is not UTF-8. Save it again with that encoding.") from None
    except RecursionError:
        raise InputError(f"{file.name} is not a settings file: it is nested too deeply.") from None
    except ValueError as error:
        is_path = re.search("backslash|hex value|'\\\\'", str(error))
        hint = " Write a Windows path with / or in single quotes." if is_path else ""
        raise InputError(f"{file.name} is not valid TOML: {error}.{hint}") from None
    for key in entries.keys() & _FILES:
        beside = file.parent / str(entries[key])
        entries[key] = str(beside if beside.is_file() else entries[key])
    Settings().changed({k: v for k, v in entries.items() if k not in _FILES}, file.name)
    return entries
