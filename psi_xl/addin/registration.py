"""The decorator that declares a cell function, and registers it with xlwings."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, get_origin

from psi_xl.addin.declaration import Argument, CellFunction


def cell_function(*, explains: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare a function. Its docstring is its help, and each argument is Annotated with its own.

    Any xlwings host has loaded xlwings by now. Other hosts are spared it, and the pandas it loads.
    """

    def declare(body: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(body)
        arguments = list(map(Argument.of, signature.parameters.values()))
        spills = get_origin(signature.return_annotation) is list
        declared = CellFunction(
            body.__name__, inspect.getdoc(body) or "", arguments, spills, explains, body
        )
        udf: Callable[..., Any] = functools.wraps(body)(lambda *given: declared(*given))
        if "xlwings" in sys.modules:
            from psi_xl.addin.xlwings_host import register

            udf = register(declared)
        vars(udf)["declared"] = declared
        return udf

    return declare
