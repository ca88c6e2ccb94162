"""The options that commands share. Each has the name of its key in `monitor.toml`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)


def together(*groups: Sequence[Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed([option for group in groups for option in group]):
            command = option(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only what was typed, so that the rest comes from the settings."""
    return {key: value for key, value in options.items() if value not in (None, (), [], {})}


def _split(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    parts = (part.strip() for value in values for part in value.replace("，", ",").split(","))
    return [part for part in parts if part]


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = {old.strip(): new.strip() for old, _, new in (value.partition("=") for value in values)}
    if not all((*pairs, *pairs.values())):
        raise click.BadParameter("write it as old=new.")
    return pairs


def _choice(name: str, *choices: str, help: str) -> Any:
    return click.option(name, type=click.Choice(choices, case_sensitive=False), help=help)


def _column(name: str, help: str) -> Any:
    return click.option(name, metavar="COLUMN", help=help)


def _list(name: str, help: str) -> Any:
    return click.option(name, metavar="A,B", multiple=True, callback=_split, help=help)


FORCE = click.option("--force", is_flag=True, help="Replace outputs that exist.")
LANGUAGE = _choice("--lang", "en", "zh", help="The workbook's language.  [default: en]")
PERIOD = _column(
    "--period", "The column of dates or sample names. Without it, each file or sheet is a period."
)

RENAME = click.option(
    "--rename",
    metavar="OLD=NEW",
    multiple=True,
    callback=_pairs,
    help="Read the column NEW as OLD, from now on. Repeat it for several.",
)

CUTOFF = click.option("--cutoff", type=float, help="The score from which an application passes.")
READING = (
    click.option(
        "--sheet",
        "sheets",
        metavar="NAME",
        multiple=True,
        help="A sheet to read. Repeat it for several.",
    ),
    click.option(
        "--table", metavar="NAME", help="The table to read, where DATA is a database URL."
    ),
    click.option(
        "--encoding", metavar="NAME", help="The encoding of a text file.  [default: detected]"
    ),
    click.option(
        "--header", metavar="ROW|none", help="The row that holds the header.  [default: detected]"
    ),
    _list("--names", "The columns' names, in place of a header's."),
    click.option(
        "--time-zone", metavar="ZONE", help="Where a timestamp's day is read, as Asia/Shanghai."
    ),
    _choice("--decimal", ".", ",", help="The decimal mark.  [default: detected]"),
    _choice("--date-order", "day-first", "month-first", help="How to read 01/02/2011."),
    click.option(
        "--missing",
        metavar="WORD",
        multiple=True,
        help="Also read this as missing. Repeat it for several.",
    ),
)
OUTCOME = (
    _column("--target", "The outcome, for bad rate, KS, AUC and Gini."),
    click.option(
        "--bad",
        metavar="VALUE",
        multiple=True,
        help="An outcome that is bad. Repeat it for several.  [default: 1]",
    ),
    click.option(
        "--good",
        metavar="VALUE",
        multiple=True,
        help="An outcome that is good; all others are then unknown.",
    ),
)
MODEL = (
    click.option("--scorecard", type=FILE, help="A table of variable, bin and points."),
    click.option("--importance", type=FILE, help="A table of variable and weight."),
)
ROLES = (
    PERIOD,
    _choice(
        "--every",
        "day",
        "week",
        "month",
        "quarter",
        "year",
        help="The length of a period.  [default: month]",
    ),
    _list(
        "--columns", "The columns to monitor.  [default: all but identifiers, free text and dates]"
    ),
    _list("--exclude", "Columns not to monitor."),
    click.option(
        "--segment",
        metavar="COLUMN",
        multiple=True,
        help="Also compare each segment with its own baseline. Repeat it for several columns.",
    ),
    _column("--weight", "The weight of each row."),
    _column("--score", "The model's score, to be the headline."),
    *OUTCOME,
    _column("--pd", "The model's probability of default, for the expected bad rate."),
    CUTOFF,
    click.option(
        "--binned",
        is_flag=True,
        default=None,
        help="DATA holds counts: variable, bin, count and a period.",
    ),
)
BINS = (
    _choice("--method", "quantile", "width", help="How to bin numbers.  [default: quantile]"),
    click.option("--bins", type=int, help="The number of bins.  [default: 10]"),
    _list("--special", "Values such as -999 that get a bin of their own."),
    click.option("--min-share", type=float, help="Merge bins with a smaller baseline share."),
)
THRESHOLDS = (
    click.option("--watch", type=float, help="The PSI from which to watch.  [default: 0.1]"),
    click.option("--act", type=float, help="The PSI from which to act.  [default: 0.25]"),
    click.option("--floor", type=float, help="The least share of a bin.  [default: 0.0001]"),
    click.option(
        "--chance", type=float, help="The greatest p-value of a breach.  [default: 0.001]"
    ),
    click.option("--min-rows", type=int, help="The least sample to judge.  [default: 100]"),
)
PERIODS = click.option(
    "--periods", metavar="RANGE", help="Compare only this period, or this range of them."
)
JSON = click.option(
    "--json", "json_file", type=FILE, help="Write the results as JSON; - for standard output."
)
FAIL_ON = _choice(
    "--fail-on", "watch", "act", help="Exit with status 3 if a finding at this level is open."
)
OUTPUTS = (
    click.option(
        "-o",
        "--output",
        type=FILE,
        help="The workbook.  [default: psi-PERIOD.xlsx, or none with --json]",
    ),
    JSON,
    click.option(
        "--save-baseline", type=FILE, help="Write the frozen baseline as JSON, for --baseline."
    ),
    FORCE,
    click.option(
        "--config", type=FILE, help="A settings file, as `init` writes it. Options override it."
    ),
    click.option("--model", metavar="NAME", help="The model's name, for the title."),
    _choice(
        "--values",
        "auto",
        "all",
        "none",
        help="Which values to embed for FREQUENCY.  [default: auto]",
    ),
    FAIL_ON,
    click.option(
        "--notify",
        metavar="URL",
        multiple=True,
        envvar="PSI_XL_NOTIFY",
        help="Send open findings to this Apprise URL. Also read from PSI_XL_NOTIFY.",
    ),
)
