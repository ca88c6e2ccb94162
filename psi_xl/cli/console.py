"""What the command line shows: progress while it works, and the findings at the end."""

import json
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from psi_xl.errors import some_of
from psi_xl.files import write_whole
from psi_xl.wording import stage_in_words, user_language

if TYPE_CHECKING:
    from psi_xl.api.reports import Report
    from psi_xl.sources.population import Progress

LEVEL_REACHED = 3
_SHOWN = 10
_COLORS = {"stable": "green", "watch": "yellow", "act": "red"}


def say(text: str, *, err: bool = False, color: str | None = None) -> None:
    """Print a line. Control characters in the user's data never reach the terminal."""
    click.secho("".join(c if c.isprintable() else " " for c in text), err=err, fg=color)


def write_json(path: Path, content: object, *, force: bool) -> list[Path]:
    """To a file, which is returned, or for "-" to standard output."""
    # All ASCII, so that no reader has to guess the encoding.
    text = json.dumps(content, allow_nan=False)
    if str(path) == "-":
        click.echo(text)
        return []
    write_whole(path, f"{text}\n".encode(), force=force)
    return [path]


def exit_at_level(fail_on: str | None, levels: Collection[str | None]) -> None:
    if fail_on and ("act" in levels or fail_on in levels):
        raise SystemExit(LEVEL_REACHED)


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
        bar.update(task, description=stage_in_words(stage, done), completed=done)

    with bar:
        yield show


def show_findings(report: "Report", saved: Sequence[Path], *, err: bool = False) -> None:
    """The lights, the findings, the variables that moved, and what the run points out."""
    history, text = report.history, report.text(user_language())
    words, show = text.words, partial(say, err=err)
    newest, baseline = history.current.labels[-1], history.current.baseline.sample.label
    show(words("console.title", period=newest, baseline=baseline))
    lights = (
        f"{words(f'light.{key}')}: {words(f'status.{word}')}"
        for key, word in report.lights.items()
        if word
    )
    show("   ".join(lights))
    standing = [each for each in report.reviewed if each.state != "ended"]
    past = [
        each for each in report.reviewed if each.finding in report.alarms and each.state == "ended"
    ]
    for each in [*standing, *past][:_SHOWN]:
        finding, level = each.finding, each.finding.cause.level
        remark = "" if each.remark == "stands" and not each.is_overdue else text.remark(each)
        said = text.joined([text.text(finding), remark])
        show(
            words("alert.line", id=finding.id, level=words(f"status.{level}"), text=said),
            color=_COLORS.get(level if each.state == "open" else ""),
        )
    if len(standing + past) > _SHOWN:
        show(words("alert.more", count=len(standing + past) - _SHOWN))
    if not standing:
        show(words("console.nothing"))
    ranked = report.analysis.ranked()
    show(f"{'PSI':>8}  {words('figure.status'):<13} {words('column.variable')}")
    for result in ranked[:_SHOWN]:
        psi = "" if result.psi is None else f"{result.psi:.3f}"
        line = f"{psi:>8}  {words(f'status.{result.status}'):<13} {history.label(result.variable)}"
        show(line, color=_COLORS.get(result.status))
    if rest := ranked[_SHOWN:]:
        stable = sum(result.status == "stable" for result in rest)
        show(f"{'':>10}{words('console.more', count=len(rest), stable=stable)}")
    left_out = defaultdict(list)
    for name, reason in history.passed_over.items() if len(history.data_runs) == 1 else ():
        left_out[words(f"left_out.{reason}").lower()].append(name)
    for reason, names in left_out.items():
        show(words("console.left_out", reason=reason, names=some_of(names)))
    for line in (
        *report.notices_in(user_language()),
        *(words("console.saved", path=p) for p in saved),
    ):
        show(line)
