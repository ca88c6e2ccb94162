"""The commands that give a user something to start from: demo, init and template."""

from pathlib import Path
from typing import Any

import click

import psi_xl
from psi_xl.cli import options as shared
from psi_xl.cli.console import progress_bar, say, show_findings
from psi_xl.errors import some_of
from psi_xl.files import check_target


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="psi-xl-demo",
    show_default=True,
    help="The folder to save in.",
)
@shared.together([shared.LANGUAGE])
def demo(folder: Path, lang: str | None) -> None:
    """Make a year of synthetic loans, and their workbook."""
    from psi_xl.demo import STORY, write_demo

    with progress_bar() as progress:
        report, saved = write_demo(folder, lang or "en", progress)
    say(STORY)
    show_findings(report, [path.resolve() for path in saved])


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", type=shared.FILE, default="monitor.toml", show_default=True)
@click.option("--baseline", metavar="WHAT", help="As for report.  [default: the first periods]")
@shared.together([shared.FORCE, shared.LANGUAGE], shared.ROLES, shared.READING)
def init(data: tuple[str, ...], output: Path, force: bool, **options: Any) -> None:
    """Write commented settings for DATA, to edit and pass to --config.

    \b
    Example:
      psi-xl init loans.csv
      psi-xl report loans.csv --config monitor.toml
    """
    import tomllib

    from psi_xl.baseline.column_names import likely_outcomes

    check_target(output, force=force)
    with progress_bar() as progress:
        psi_xl.init(list(data), output, force=force, progress=progress, **shared.given(options))
    written = tomllib.loads(output.read_text(encoding="utf-8"))
    if "target" not in written and (outcomes := likely_outcomes(written["columns"])):
        say(f"{some_of(outcomes)} looks like an outcome. Name it as the target, or exclude it.")
    say(f"Saved {output}. Check its period and baseline, then run report with --config {output}.")


@click.command()
@click.option("-o", "--output", type=shared.FILE, default="calculator.xlsx", show_default=True)
@shared.together([shared.LANGUAGE, shared.FORCE])
def template(output: Path, lang: str | None, force: bool) -> None:
    """Write a PSI calculator that needs no Python: paste two columns, read the result."""
    say(f"Saved {psi_xl.template(output, lang=lang or 'en', force=force)}")


COMMANDS = (demo, init, template)
