"""Cell functions as xlwings UDFs, for Excel on Windows and for xlwings Lite."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, cast

import xlwings
from xlwings.conversion import Accessor, Ensure2DStage, Pipeline

from psi_xl.addin.declaration import CellFunction, Failure
from psi_xl.addin.ranges import CELLS, COM_ERROR
from psi_xl.errors import InputError

_VALUE_ERROR = 2015
# One longer text makes #VALUE! of a whole array.
_LONGEST_TEXT = 255
_USES_COM = "xlwings.com_server" in sys.modules


class _UsedCells(Accessor):  # type: ignore[misc]
    """Cells as they are. xlwings' own converters are slow, and make blanks of errors."""

    @classmethod
    def reader(cls, options: dict[str, Any]) -> Any:
        return Pipeline().append_stage(cls._read)

    @classmethod
    def writer(cls, options: dict[str, Any]) -> Any:
        return Pipeline().append_stage(Ensure2DStage())

    @staticmethod
    def _read(context: Any) -> None:
        # Only the wrappers of Import Functions pass a range. The add-in's own pass values.
        if context.range is not None:
            try:
                context.value = _used_values(context.range.api)
            except InputError as error:
                context.value = error


def _used_values(cells: Any) -> Any:
    if cells.Areas.Count > 1:
        raise InputError("A range must be one block of cells.")
    sheet = cells.Worksheet
    used = sheet.UsedRange
    # Two cells are kept, because a range and a single cell mean different things as bins.
    rows = min(cells.Rows.Count, max(used.Row + used.Rows.Count - cells.Row, 2))
    columns = min(cells.Columns.Count, max(used.Column + used.Columns.Count - cells.Column, 2))
    CELLS.check(rows * columns)
    part = sheet.Range(cells.Cells(1, 1), cells.Cells(rows, columns))
    # Value2 neither rounds currency nor builds dates, but its serials may count from 1904.
    return part.Value if sheet.Parent.Date1904 else part.Value2


def _error_value() -> Any:
    if not _USES_COM:
        # The converter of xlwings Lite turns this text into the error.
        return Failure.VALUE.value
    # pywin32 sends any such value as the error "missing argument", whatever its number.
    client, pythoncom = sys.modules["win32com.client"], sys.modules["pythoncom"]
    return client.VARIANT(pythoncom.VT_ERROR, COM_ERROR + _VALUE_ERROR)


def _in_array(value: Any) -> Any:
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return value[: _LONGEST_TEXT - 1] + "…"
    return _error_value() if value is Failure.VALUE else value


def _for_excel(result: Any) -> Any:
    if isinstance(result, list):
        return [list(map(_in_array, row)) for row in result]
    return _error_value() if result is Failure.VALUE else result


def register(declared: CellFunction) -> Callable[..., Any]:
    @functools.wraps(declared.body)
    def call(*given: Any) -> Any:
        result = declared(*given)
        # What explains itself is one text, or the ribbon's rows, which reach no cell as they are.
        return result if declared.explains else _for_excel(result)

    # xlwings would take annotations for converters. An omitted argument arrives as a blank.
    call.__annotations__ = {}
    vars(call)["__signature__"] = inspect.Signature(
        [
            inspect.Parameter(
                each.name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=None if each.is_optional else inspect.Parameter.empty,
            )
            for each in declared.arguments
        ]
    )
    udf: Callable[..., Any] = call
    for each in declared.arguments:
        udf = xlwings.arg(each.name, _UsedCells, doc=each.help)(udf)
    if _USES_COM:
        udf = xlwings.ret(_UsedCells)(udf)
    return cast("Callable[..., Any]", xlwings.func(category="psi-xl")(udf))
