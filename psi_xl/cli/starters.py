"""The commands that give a user something to start from."""

from pathlib import Path
from typing import Any

import click

import psi_xl
from psi_xl.cli import options as shared
from psi_xl.cli.console import progress_bar, say, show_findings
from psi_xl.errors import some_of
from psi_xl.files import check_target
from psi_xl.wording import user_language, words_for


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
    """Make a year of synthetic loans, their workbook, and a small pack."""
    from psi_xl.demo import write_demo

    with progress_bar() as progress:
        report, saved = write_demo(folder, lang or "en", progress)
    say(words_for(user_language())("console.story"))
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
@click.option(
    "-o",
    "--output",
    type=shared.FILE,
    help="[default: calculator.xlsx, or paste.xlsx with --baseline]",
)
@click.option("--baseline", type=shared.FILE, help="A monitoring workbook or a saved baseline.")
@shared.together([shared.LANGUAGE, shared.FORCE])
def template(output: Path | None, baseline: Path | None, lang: str | None, force: bool) -> None:
    """Write a workbook to paste data into, which needs no Python.

    With --baseline it takes a month's rows. Without, it is a calculator for two columns.
    """
    path = psi_xl.template(output, baseline=baseline, lang=lang, force=force)
    say(words_for(user_language())("console.saved", path=path))


@click.command()
@click.option("--shortcut", is_flag=True, help="Put a shortcut to it on the desktop instead.")
def window(shortcut: bool) -> None:
    """Open the window: a new report, a month, verify or a pack, with no more typing."""
    from psi_xl.window import desktop, open_window

    if shortcut:
        say(words_for(user_language())("console.saved", path=desktop.make_shortcut()))
    else:
        open_window()


COMMANDS = (demo, init, template, window)
