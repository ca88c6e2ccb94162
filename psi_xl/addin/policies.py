"""The settings of Office and of Microsoft Defender that stop the add-in."""

import sys
from collections.abc import Iterator
from contextlib import suppress

_OFFICE_VERSIONS = {"14.0": "Excel 2010", "15.0": "Excel 2013", "16.0": "Excel"}
_OFFICE = {
    ("", "DisableAllAddins"): "all add-ins are disabled",
    ("", "RequireAddinSig"): "add-ins must be signed",
    (r"\Trusted Locations", "AllLocationsDisabled"): "trusted locations are disabled",
}
_RULES = r"Microsoft\Windows Defender\Windows Defender Exploit Guard\ASR\Rules"
_DEFENDER = {
    "d4f940ab-401b-4efc-aadc-ad5f3c50688a": "keeps Office from starting other programs",
    "92e97fa1-2edf-4476-bdd6-9dd0b4dddc7b": "keeps macros from calling Windows",
}
# A rule blocks, or blocks until the user overrides it.
_BLOCKING = ("1", "6")


def _value(root: str, key: str, name: str) -> str:
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(getattr(winreg, root), key) as opened:
            return str(winreg.QueryValueEx(opened, name)[0])
    return ""


def blocks() -> Iterator[str]:
    """A sentence for each."""
    for branch in ("Software", r"Software\Policies"):
        for version, program in _OFFICE_VERSIONS.items():
            for (below, name), words in _OFFICE.items():
                key = rf"{branch}\Microsoft\Office\{version}\Excel\Security{below}"
                if _value("HKEY_CURRENT_USER", key, name) == "1":
                    yield f"In {program}, {words}."
        for rule, words in _DEFENDER.items():
            if _value("HKEY_LOCAL_MACHINE", rf"{branch}\{_RULES}", rule) in _BLOCKING:
                yield f"A rule of Microsoft Defender {words}."
