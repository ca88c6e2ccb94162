"""How a cell function is declared. Each host's wrappers and help are generated from this."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from types import ModuleType
from typing import Any, get_args

from psi_xl.addin.ranges import Block
from psi_xl.errors import PsiXlError


class Failure(Enum):
    """What a cell holds in place of a result. Each host turns it into its own error value."""

    VALUE = "#VALUE!"


class HeadedRange(Block):
    """A range with headers. Unlike other ranges, a single row stays a row."""


Rows = list[list[Any]]


@dataclass(frozen=True)
class Argument:
    name: str
    help: str
    kind: Any
    default: Any

    @classmethod
    def of(cls, parameter: inspect.Parameter) -> "Argument":
        kind, text = get_args(parameter.annotation)
        return cls(parameter.name, text, (*get_args(kind), kind)[0], parameter.default)

    @property
    def is_optional(self) -> bool:
        return self.default is not inspect.Parameter.empty

    def read(self, given: Any) -> Any:
        """A blank cell in place of an optional argument means its default."""
        block = Block.of(given, self.name, is_table=self.kind is HeadedRange)
        if self.is_optional and block.is_blank and block.is_one_cell:
            return self.default
        if self.kind is float:
            return block.number()
        return block.word() if self.kind is str else block


@dataclass(frozen=True)
class CellFunction:
    """One that `explains` answers a failure in words. One that `spills` returns rows."""

    name: str
    help: str
    arguments: list[Argument]
    spills: bool
    explains: bool
    body: Callable[..., Any]

    @property
    def usage(self) -> str:
        names = (f"[{each.name}]" if each.is_optional else each.name for each in self.arguments)
        return f"{self.name}({', '.join(names)})"

    def __call__(self, *given: Any) -> Any:
        try:
            return self.body(*map(Argument.read, self.arguments, given))
        # Left to xlwings, any exception would reach the cell as text, which is above any number.
        except Exception as error:
            return explanation(error) if self.explains else Failure.VALUE


def explanation(error: Exception) -> str:
    return str(error) if isinstance(error, PsiXlError) else f"psi-xl failed: {error!r}"


def declared_in(module: ModuleType) -> dict[str, CellFunction]:
    found = (getattr(value, "declared", None) for value in vars(module).values())
    return {each.name: each for each in found if isinstance(each, CellFunction)}
