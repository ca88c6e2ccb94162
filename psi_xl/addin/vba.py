"""The add-in's VBA, from its templates and the declared functions."""

import re
from collections.abc import Sequence
from string import Template

from psi_xl import __version__, udfs
from psi_xl.addin.declaration import CellFunction, declared_in
from psi_xl.addin.ranges import BLANK, CELLS, COLUMN_TAG
from psi_xl.addin.translation import translated, with_translations
from psi_xl.files import TEMPLATES

FOLDER = TEMPLATES / "addin" / "excel"
# A line of VBA holds 1,023 characters, and one character of text can take 15.
_PIECE = 30


def modules(command: str, dlls: Sequence[str], dll_folders: Sequence[str]) -> dict[str, str]:
    """The source of each module, by name. `dlls` names the 32-bit DLL and then the 64-bit one."""
    functions = declared_in(udfs).values()
    sources = {
        "PsiServer": _filled(
            "PsiServer.bas",
            dll32=dlls[0],
            dll64=dlls[1],
            command=_built(command),
            dll_folders=_built("|".join(dll_folders)),
        ),
        "PsiCalls": _filled("PsiCalls.bas", most_cells=CELLS.most),
        "PsiColumns": _filled("PsiColumns.bas", blank=f"{BLANK:E}", tag=COLUMN_TAG),
        "PsiFunctions": "\n".join(["Option Explicit\n", *map(_wrapper, functions)]),
        "PsiHelp": _filled(
            "PsiHelp.bas", version=__version__, entries="\n".join(map(_help_entry, functions))
        ),
        "PsiDialogs": _filled("PsiDialogs.bas"),
        "PsiRibbon": _filled("PsiRibbon.bas"),
        "ThisWorkbook": _filled("ThisWorkbook.cls"),
    }
    return {name: source.replace("\n", "\r\n") for name, source in sources.items()}


def _filled(template: str, /, **blanks: object) -> str:
    source = with_translations((FOLDER / template).read_text(encoding="ascii"), _words)
    return Template(source).substitute(blanks)


def _words(text: str) -> str:
    """Far shorter than `_literal` for Chinese, which would overrun a line."""
    if text.isascii():
        return _literal(text)
    return 'FromDigits("' + "".join(f"{ord(character):05}" for character in text) + '")'


def _literal(text: str) -> str:
    """VBA source is in one machine's code page, so anything but ASCII is spelled as its number."""
    parts = []
    for plain, other in re.findall(r"([ -~]+)|(.)", text, re.DOTALL):
        parts += ['"' + plain.replace('"', '""') + '"'] if plain else []
        parts += [f"ChrW({unit})" for unit in memoryview(other.encode("utf-16-le")).cast("H")]
    return " & ".join(parts) or '""'


def _built(text: str) -> str:
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    return "\n".join(f"    built = built & {_literal(batch)}" for batch in pieces)


def _wrapper(function: CellFunction) -> str:
    arguments = function.arguments
    return _filled(
        "PsiFunction.bas",
        name=function.name,
        parameters=", ".join(
            f"{'Optional ' * each.is_optional}{each.name} As Variant" for each in arguments
        ),
        values=", ".join(f"Plain({each.name})" for each in arguments),
        failure="FailureWords(Err.Number, Err.Description)"
        if function.explains
        else "FailureValue(Err.Number)",
    )


def _help_entry(function: CellFunction) -> str:
    names = ", ".join(_literal(each.name) for each in function.arguments)
    texts = ", _\n        ".join(_words(translated(each.help)) for each in function.arguments)
    own = ", ".join(map(_words, (function.name, function.usage, translated(function.help))))
    return (
        f"    names = Array({names})\n"
        f"    texts = Array({texts})\n"
        f"    found.Add Array({own}, names, texts)"
    )
