"""The add-in for LibreOffice Calc: building the .oxt, and installing it with unopkg."""

import io
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from string import Template
from xml.sax.saxutils import escape

from psi_xl import __version__, udfs
from psi_xl.addin import interpreter
from psi_xl.addin.declaration import Argument, CellFunction, declared_in
from psi_xl.addin.translation import translated
from psi_xl.errors import FileError
from psi_xl.files import TEMPLATES

IDENTIFIER = "psixl.Functions"
WORKER = "psi_xl.addin.worker"
_FOLDER = TEMPLATES / "addin" / "libreoffice"
_PARTS = ("META-INF/manifest.xml", "description.xml", "functions.idl", "functions.xcu")
# Calc passes a blank cell as 0, unless it is asked for text. A blank PSI must not be "stable".
_MAY_BE_ZERO = ("psi_value", "group_share", "group_rate")


def _method_name(function: CellFunction) -> str:
    """UNO forbids most underscores."""
    return "get" + function.name.title().replace("_", "")


def as_stored(formula: str) -> str:
    """A formula as LibreOffice writes it in a file, with a long name for each of our functions."""
    functions = declared_in(udfs)
    return re.sub(
        rf"\b({'|'.join(functions)})(?=\()",
        lambda found: f"{IDENTIFIER}.{_method_name(functions[found[0]])}".upper(),
        formula,
    )


def _uno_type(function: CellFunction, argument: Argument) -> str:
    # Calc answers for a function whose values hold an error, unless it takes them as a range.
    if function.explains and not argument.is_optional:
        return "com::sun::star::table::XCellRange"
    return "string" if argument.name in _MAY_BE_ZERO else "any"


def _method(function: CellFunction) -> str:
    types = (_uno_type(function, each) for each in function.arguments)
    parameters = (f"[in] {kind} p{place}" for place, kind in enumerate(types))
    result = "sequence< sequence< any > >" if function.spills else "any"
    return f"        {result} {_method_name(function)}({', '.join(parameters)});"


def _node(node: str, inner: str = "", **properties: str) -> str:
    values = "".join(
        f'<prop oor:name="{key}"><value xml:lang="en-US">{escape(text)}</value></prop>'
        for key, text in properties.items()
    )
    return f'<node oor:name="{node}" oor:op="replace">{values}{inner}</node>'


def _description(function: CellFunction) -> str:
    parameters = "".join(
        _node(f"p{place}", DisplayName=each.name, Description=translated(each.help))
        for place, each in enumerate(function.arguments)
    )
    return _node(
        _method_name(function),
        f'<node oor:name="Parameters">{parameters}</node>',
        DisplayName=function.name,
        Description=translated(function.help),
        CompatibilityName=function.name,
    )


def _facts(function: CellFunction) -> dict[str, object]:
    return {
        "name": function.name,
        "spills": function.spills,
        "explains": function.explains,
        "as_text": [each.name in _MAY_BE_ZERO for each in function.arguments],
    }


def _parts(python: str) -> dict[str, str]:
    functions = declared_in(udfs).values()
    blanks = {
        "identifier": IDENTIFIER,
        "version": __version__,
        "methods": "\n".join(map(_method, functions)),
        "nodes": "\n".join(map(_description, functions)),
    }
    settings = {
        "identifier": IDENTIFIER,
        "command": interpreter.command(python, WORKER),
        "methods": {_method_name(function): _facts(function) for function in functions},
    }
    return {
        **{name: Template(_read(name)).substitute(blanks) for name in _PARTS},
        "component.py": _read("component.py"),
        "settings.json": json.dumps(settings),
    }


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def build(python: str = sys.executable) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in _parts(python).items():
            archive.writestr(name, text)
    return content.getvalue()


def program(name: str) -> str:
    """On Windows and a Mac, LibreOffice is not on the PATH."""
    folders = [
        os.environ.get("PATH", ""),
        str(Path(os.environ.get("PROGRAMFILES", "/"), "LibreOffice", "program")),
        "/Applications/LibreOffice.app/Contents/MacOS",
    ]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise FileError(f"LibreOffice's {name} was not found. Install it, or put it on the PATH.")
    return found


def environment() -> dict[str, str]:
    """On Linux, LibreOffice takes the first python3 on the PATH as its own. Ours crashes it."""
    first = [os.defpath] if sys.platform == "linux" else []
    return {**os.environ, "PATH": os.pathsep.join([*first, os.environ.get("PATH", "")])}


def _run(name: str, *arguments: str) -> str:
    return interpreter.output_of([program(name), *arguments], env=environment())


def _unopkg(verb: str, *arguments: str, all_users: bool) -> str:
    scope = ["--shared"] if all_users else []
    try:
        return _run("unopkg", verb, *scope, *arguments)
    except FileError as error:
        if "as root" in str(error):
            raise FileError(
                "LibreOffice keeps no extensions for root alone. "
                "Run this as the user who runs LibreOffice, or add --all-users."
            ) from None
        raise


def is_installed(*, all_users: bool = False) -> bool:
    # On Windows the list may come in UTF-16.
    return IDENTIFIER in _unopkg("list", all_users=all_users).replace("\0", "")


def convert(source: Path, form: str) -> Path:
    """Have Calc open and calculate `source`, and save it in another form beside it."""
    _run("soffice", "--headless", "--convert-to", form, "--outdir", str(source.parent), str(source))
    return source.with_suffix(f".{form}")


def install(*, all_users: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "psi_xl.oxt")
        path.write_bytes(build(sys.executable))
        _unopkg("add", "--force", str(path), all_users=all_users)


def uninstall(*, all_users: bool = False) -> bool:
    """Whether there was an extension to remove."""
    if not is_installed(all_users=all_users):
        return False
    _unopkg("remove", IDENTIFIER, all_users=all_users)
    return True
