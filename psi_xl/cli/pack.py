"""The command that makes a committee pack."""

from pathlib import Path

import click

import psi_xl
from psi_xl.cli import options as shared
from psi_xl.cli.console import exit_at_level, progress_bar, say, write_json
from psi_xl.files import check_target
from psi_xl.wording import user_language, words_for


@click.command()
@click.argument("books", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=shared.FILE,
    help="The pack.  [default: committee.xlsx, or none with --json]",
)
@shared.together([shared.JSON, shared.FORCE, shared.LANGUAGE, shared.FAIL_ON])
def pack(
    books: tuple[str, ...],
    output: Path | None,
    json_file: Path | None,
    force: bool,
    lang: str | None,
    fail_on: str | None,
) -> None:
    """Gather the newest workbook of each model into one for a committee.

    \b
    Example:
      psi-xl pack models/*.xlsx -o committee.xlsx
    """
    output, to_stdout = (
        output or (None if json_file else Path("committee.xlsx")),
        str(json_file) == "-",
    )
    for path in filter(None, (output, None if to_stdout else json_file)):
        check_target(path, force=force)
    with progress_bar() as progress:
        found = psi_xl.pack(books, lang=lang or "en", progress=progress)
        saved = [found.save(output, force=force)] if output else []
    saved += write_json(json_file, found.to_dict(), force=force) if json_file else []
    words = words_for(user_language())
    for model in found.models:
        problem = model.damage or next(
            iter(model.differences), words("pack.out_of_date") * model.out_of_date
        )
        counted = (
            ""
            if model.damage
            else words("console.model", period=model.period, count=len(model.open_findings))
        )
        say(f"{model.model}: {counted}{problem}", err=to_stdout)
    for path in saved:
        say(words("console.saved", path=path), err=to_stdout)
    exit_at_level(fail_on, [model.level for model in found.models])
