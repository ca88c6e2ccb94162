"""The window: four jobs for people who never open a terminal. It is a thin layer over the API."""

import json
import shutil
import sys
from pathlib import Path

from psi_xl.errors import PsiXlError
from psi_xl.window.desktop import is_temporary


def open_window(job: str = "report", given: dict[str, str] | None = None) -> None:
    """Show it until it is closed. `given` fills in fields of the job."""
    try:
        import tkinter

        from psi_xl.window.app import App
    except ImportError:
        raise PsiXlError(
            "The window needs Tk, which this Python lacks. On Debian, install python3-tk."
        ) from None
    try:
        app = App(job, given or {})
    except tkinter.TclError as error:
        raise PsiXlError(f"The window cannot open: {error}.") from None
    app.mainloop()


def main() -> None:
    """The program with no console. The ribbon gives it a job, fields and a folder to delete."""
    job, given, temporary = json.loads(sys.argv[1]) if sys.argv[1:] else ("report", {}, None)
    try:
        open_window(job, given)
    finally:
        if temporary and is_temporary(Path(temporary)):
            shutil.rmtree(temporary, ignore_errors=True)
