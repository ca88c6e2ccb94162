"""What the command line shows: progress while it works, and a short ranking at the end."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from psi_xl.errors import some_of

if TYPE_CHECKING:
    from psi_xl.analysis.sentences import Sentences
    from psi_xl.api.reports import Report
    from psi_xl.sources.population import Progress

_SHOWN = 10
_COLORS = {"stable": "green", "watch": "yellow", "act": "red"}


def say(text: str, *, err: bool = False, color: str | None = None) -> None:
    """Print a line. Control characters in the user's data never reach the terminal."""
    click.secho("".join(c if c.isprintable() else " " for c in text), err=err, fg=color)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal, and silence in a log."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("Starting", total=None)

    def show(stage: str, done: int, total: int | None) -> None:
        bar.tasks[0].total = total
        bar.update(task, description=f"{stage} {done:,} rows" if done else stage, completed=done)

    with bar:
        yield show


def _warnings(report: "Report", english: "Sentences") -> list[str]:
    """A segment's warning is left out if the whole population has it too."""
    from psi_xl.analysis.results import Result

    lines, seen = [], set()
    results = (alert for alert in report.alerts if isinstance(alert, Result))
    for result in sorted(results, key=lambda result: result.segment is not None):
        where = "" if result.segment is None else f" ({english.segment(result.segment)})"
        for fault in result.faults:
            if (key := (result.variable, result.period, fault.kind)) not in seen:
                seen.add(key)
                name = report.history.label(result.variable)
                lines.append(f"Warning: {name}{where} in {result.period}: {english.warning(fault)}")
    return lines


def show_ranking(report: "Report", saved: Sequence[Path], *, err: bool = False) -> None:
    from psi_xl.analysis.sentences import Sentences
    from psi_xl.wording import words_for

    history, ranked = report.history, report.analysis.ranked()
    say(f"{history.current.labels[-1]} against {history.current.baseline.sample.label}", err=err)
    say(f"{'PSI':>8}  {'Status':<13} Variable", err=err)
    for result in ranked[:_SHOWN]:
        psi = "" if result.psi is None else f"{result.psi:.3f}"
        line = f"{psi:>8}  {result.status:<13} {history.label(result.variable)}"
        say(line, err=err, color=_COLORS.get(result.status))
    if rest := ranked[_SHOWN:]:
        stable = sum(result.status == "stable" for result in rest)
        say(f"{'':>8}  and {len(rest)} more, of which {stable} stable", err=err)
    english = Sentences(history, words_for("en"))
    newest, breaches = history.current.labels[-1], report.breaches
    elsewhere = {
        "Also in breach": [
            f"{history.label(r.variable)} in {r.period}"
            for r in breaches
            if r.period != newest and r.segment is None
        ],
        "Segments with a breach": sorted(
            {english.segment(r.segment) for r in breaches if r.segment is not None}
        ),
    }
    for topic, names in elsewhere.items():
        if names:
            say(f"{topic}: {some_of(names, 12)}", err=err, color="yellow")
    for line in _warnings(report, english)[:_SHOWN]:
        say(line, err=err, color="yellow")
    left_out = defaultdict(list)
    for name, reason in history.passed_over.items() if len(history.data_runs) == 1 else ():
        left_out[english.words(f"left_out.{reason}").lower()].append(name)
    for reason, names in left_out.items():
        say(f"Left out ({reason}): {some_of(names)}", err=err)
    for line in (*report.notices, *(f"Saved {path}" for path in saved)):
        say(line, err=err)
