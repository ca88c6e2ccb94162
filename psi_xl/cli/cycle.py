"""The commands of the monthly cycle: report, update and verify."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import psi_xl
from psi_xl.cli import options as shared
from psi_xl.cli.console import exit_at_level, progress_bar, say, show_findings, write_json
from psi_xl.errors import InputError
from psi_xl.files import check_target
from psi_xl.wording import user_language, words_for

if TYPE_CHECKING:
    from psi_xl.api.reports import Report
    from psi_xl.sources.population import Progress

DIFFERENCE_FOUND = 1
_MOST_DIFFERENCES = 50
_FILES = ("config", "scorecard", "importance")


@dataclass
class Delivery:
    """What to do with a report once it is counted."""

    output: Path | None
    json_file: Path | None
    save_baseline: Path | None
    force: bool
    fail_on: str | None
    notify: Sequence[str]

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Delivery":
        return cls(**{field.name: options.pop(field.name) for field in fields(cls)})

    @property
    def to_stdout(self) -> bool:
        return str(self.json_file) == "-"

    def check(self, inputs: Sequence[object]) -> None:
        """Refuse before the long work, and never let an output replace an input."""
        from psi_xl.api.reports import check_workbook_name

        paths = (self.output, None if self.to_stdout else self.json_file, self.save_baseline)
        outputs = [path for path in paths if path]
        taken = [Path(str(name)).resolve() for name in inputs if name]
        for path in outputs:
            if any(path.resolve() == other or path.resolve().match(str(other)) for other in taken):
                raise InputError(f"{path} is an input or another output. Choose another name.")
            taken.append(path.resolve())
            check_target(path, force=self.force)
        if self.output:
            check_workbook_name(self.output)

    def run(self, make: Callable[["Progress"], "Report"], inputs: Sequence[object]) -> None:
        from psi_xl.analysis.notifying import Notifier

        self.check(inputs)
        notifier = Notifier(self.notify) if self.notify else None
        with progress_bar() as progress:
            report = make(progress)
            if not (self.output or self.json_file or self.save_baseline):
                period = re.sub(r"[^\w-]+", "-", report.history.current.labels[-1])
                self.output = Path(f"psi-{period}.xlsx")
            progress("Writing", 0, None)
            saved = self._save(report)
        show_findings(report, saved, err=self.to_stdout)
        for failure in notifier.send(report.text(), report.alarms) if notifier else ():
            say(f"Warning: {failure}", err=True)
        exit_at_level(self.fail_on, [finding.cause.level for finding in report.alarms])

    def _save(self, report: "Report") -> list[Path]:
        saved = [report.save(self.output, force=self.force)] if self.output else []
        if self.save_baseline:
            saved.append(report.save_baseline(self.save_baseline, force=self.force))
        if self.json_file:
            saved += write_json(self.json_file, report.to_dict(), force=self.force)
        return saved


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--baseline",
    metavar="WHAT",
    help="A period, a range such as 2010-01:2010-12, a data file, or a saved baseline.",
)
@shared.together(
    shared.OUTPUTS,
    [shared.LANGUAGE, shared.PERIODS, shared.RENAME],
    shared.ROLES,
    shared.MODEL,
    shared.BINS,
    shared.THRESHOLDS,
    shared.READING,
)
def report(data: tuple[str, ...], **options: Any) -> None:
    """Compare each period of DATA with a baseline, in a workbook.

    DATA is one or more CSV, Excel, Parquet or SAS files, a glob, or a database URL.

    \b
    Examples:
      psi-xl report loans.csv --period issue_d --baseline 2010-01:2010-12 -o 2011-12.xlsx
      psi-xl report test.csv --baseline train.csv -o out-of-sample.xlsx
      psi-xl report "months/*.xlsx" --config monitor.toml --json -
    """
    Delivery.take(options).run(
        lambda progress: psi_xl.report(list(data), progress=progress, **shared.given(options)),
        inputs=[*data, *map(options.get, ("baseline", *_FILES))],
    )


@click.command()
@click.argument("last", type=shared.FILE)
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--outcomes", is_flag=True, help="DATA has period, score and outcome of earlier periods."
)
@click.option("--restate", is_flag=True, help="Let DATA replace periods that LAST has.")
@click.option("--discard", is_flag=True, help="Let a period lose rows, variables or outcomes.")
@click.option(
    "--rebaseline",
    metavar="WHAT",
    help="Start a new baseline: periods of DATA, a data file, or a saved baseline.",
)
@click.option("--overlap", type=int, help="Periods for the old baseline to run on.  [default: 3]")
@shared.together(
    shared.OUTPUTS,
    [shared.LANGUAGE, shared.PERIOD, shared.PERIODS, shared.RENAME, shared.CUTOFF],
    shared.OUTCOME,
    shared.MODEL,
    shared.THRESHOLDS,
    shared.READING,
)
def update(last: Path, data: tuple[str, ...], **options: Any) -> None:
    """Add the periods of DATA to the workbook LAST, in a new workbook.

    It needs no old data. Bins stay frozen; settings, notes and sign-offs carry over.

    \b
    Examples:
      psi-xl update 2011-12.xlsx january.csv -o 2012-01.xlsx
      psi-xl update 2012-01.xlsx january-corrected.csv --restate -o 2012-01b.xlsx
      psi-xl update 2012-01.xlsx outcomes.csv --outcomes -o 2012-01c.xlsx
    """
    if last.suffix.lower() not in (".xlsx", ".xlsm", ".ods") and data[-1].endswith(".xlsx"):
        raise InputError(f"Name last month's workbook first: psi-xl update {data[-1]} {last}")
    Delivery.take(options).run(
        lambda progress: psi_xl.update(
            last, list(data), progress=progress, **shared.given(options)
        ),
        inputs=[last, *data, *map(options.get, ("rebaseline", *_FILES))],
    )


@click.command()
@click.argument("book", type=shared.FILE)
@click.argument("data", nargs=-1)
@shared.together(shared.READING)
def verify(book: Path, data: tuple[str, ...], **options: Any) -> None:
    """Re-perform BOOK, and name each cell that was changed.

    With DATA, also check the hashes and count the rows again.

    \b
    Examples:
      psi-xl verify 2012-01.xlsx
      psi-xl verify 2012-01.xlsx loans.csv january.csv
    """
    with progress_bar() as progress:
        progress("Recalculating", 0, None)
        found = psi_xl.verify(book, list(data) or None, progress=progress, **shared.given(options))
    for finding in found.findings[:_MOST_DIFFERENCES]:
        say(str(finding))
    words = words_for(user_language())
    say(
        words(
            "console.verifies" if found else "console.differs",
            name=book.name,
            count=len(found.findings),
        )
    )
    for note in found.notes:
        say(note)
    if not found:
        raise SystemExit(DIFFERENCE_FOUND)


COMMANDS = (report, update, verify)
