"""Population stability (PSI) monitoring for people who work in Excel.

Names load on first use, so that `psi-xl --help` and a cell function wait only for what they need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from psi_xl.errors import FileError, InputError, PsiXlError

if TYPE_CHECKING:
    from psi_xl.api.blank_files import init, template
    from psi_xl.api.packing import Pack, pack
    from psi_xl.api.reports import Report, load, report, update
    from psi_xl.api.two_samples import psi, psi_table
    from psi_xl.api.verification import verify
    from psi_xl.kernel.marketing import lift, rfm, tgi
    from psi_xl.kernel.performance import auc, ks_stat
    from psi_xl.kernel.significance import critical_value, p_value
    from psi_xl.kernel.stability import points_shift, psi_from_counts, status

__version__ = "0.2.0"

_HOMES = {
    "kernel.marketing": ("lift", "rfm", "tgi"),
    "kernel.performance": ("auc", "ks_stat"),
    "kernel.significance": ("critical_value", "p_value"),
    "kernel.stability": ("points_shift", "psi_from_counts", "status"),
    "api.reports": ("Report", "load", "report", "update"),
    "api.packing": ("Pack", "pack"),
    "api.blank_files": ("init", "template"),
    "api.verification": ("verify",),
    "api.two_samples": ("psi", "psi_table"),
}
__all__ = [
    "FileError",
    "InputError",
    "Pack",
    "PsiXlError",
    "Report",
    "auc",
    "critical_value",
    "init",
    "ks_stat",
    "lift",
    "load",
    "p_value",
    "pack",
    "points_shift",
    "psi",
    "psi_from_counts",
    "psi_table",
    "report",
    "rfm",
    "status",
    "template",
    "tgi",
    "update",
    "verify",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"psi_xl.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'psi_xl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
