"""The command line. Each command imports its own work, so that `--help` answers at once."""

import gc
import io
import os
import re
import sys
import traceback
from pathlib import Path

import click

from psi_xl import __version__
from psi_xl.cli import addin, cycle, pack, starters
from psi_xl.cli.console import say
from psi_xl.errors import PsiXlError

BAD_INPUT, FAILED, INTERRUPTED = 2, 4, 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except (PsiXlError, OSError) as error:
            say(f"Error: {_without_password(str(error))}", err=True)
            ctx.exit(BAD_INPUT)
        except (click.ClickException, click.exceptions.Exit, SystemExit):
            raise
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        # Left to Python, the status would be 1, which means that verify found a difference.
        # A panic in a Rust library is no Exception.
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = _without_password(f"{type(error).__name__}: {error}")[:300]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            say(f"Error: psi-xl failed in {where}. {cause}", err=True)
            ctx.exit(FAILED)


def _without_password(text: str) -> str:
    """A database URL in the wrong place must not show its password either."""
    return re.sub(r":/+[^\s/:]+:\S*@", "://***@", text)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="psi-xl")
def commands() -> None:
    """Population stability (PSI) monitoring for people who work in Excel.

    \b
    Examples:
      psi-xl demo
      psi-xl report loans.csv --period issue_d --baseline 2010-01:2010-12 -o 2011-12.xlsx
      psi-xl update 2011-12.xlsx january.csv -o 2012-01.xlsx
      psi-xl verify 2012-01.xlsx

    Exit status: 0 done, 1 verify found a difference, 2 bad input or usage,
    3 the level of --fail-on was reached, 4 an unexpected failure.
    """


for command in (*cycle.COMMANDS, pack.pack, *starters.COMMANDS, addin.addin):
    commands.add_command(command)


def main() -> None:
    # A console in GBK or Windows-1252 cannot show every name, and that must not fail a run.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Arrow prints a traceback for a short row of broken UTF-8, before the run's own message.
    sys.unraisablehook = lambda found: (
        None if found.exc_type is UnicodeDecodeError else sys.__unraisablehook__(found)
    )
    # Nothing here multiplies matrices, and starting these threads slows the import of numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run makes millions of small objects and hardly a cycle.
    gc.set_threshold(200_000)
    commands(prog_name="psi-xl", windows_expand_args=False)
