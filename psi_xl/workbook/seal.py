"""Checksums that let `verify` and `update` name the very cell that was changed."""

import base64
import zlib
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from psi_xl.kernel.column import Floats, Integers
from psi_xl.spreadsheet.cells import Formula
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook.record import Place

# `count` is a formula's result that no setting can move. `open` is a cell that people may change.
Kind = Literal["constant", "formula", "count", "open"]
_KINDS: tuple[Kind, ...] = ("constant", "formula", "count", "open")
_CONSTANT, _FORMULA, _COUNT, _OPEN = range(len(_KINDS))


class Sealed(NamedTuple):
    """An entry in each for every cell."""

    rows: Integers
    columns: Integers
    checksums: Integers

    @property
    def places(self) -> list[Place]:
        return list(zip(self.rows.tolist(), self.columns.tolist(), strict=True))


@lru_cache(maxsize=8192)
def checksum_of_value(value: object) -> int:
    if isinstance(value, int | float):
        return zlib.crc32(b"%.15g" % (value + 0))
    return zlib.crc32(f"'{' '.join(str(value).split())}".encode())


def checksum_of_formula(formula: str) -> int:
    """Blind to what programs add or drop when they save a formula again."""
    return zlib.crc32(formula.encode().translate(None, b" '").replace(b"FALSE()", b"FALSE"))


def seal(sheet: Sheet, counts: dict[Place, float]) -> str:
    """Every cell's checksum, packed. `counts` are results to seal beside their formulas."""
    cells = [
        cell for cell in sheet.cells.items() if cell[1][0] is not None or not cell[1][1].locked
    ]
    kinds = [
        _OPEN if not style.locked else _FORMULA if type(value) is Formula else _CONSTANT
        for _, (value, style) in cells
    ]
    checksums = [
        checksum_of_formula(value) if type(value) is Formula else checksum_of_value(value)
        for _, (value, _) in cells
    ]
    places = np.fromiter(chain.from_iterable((*(place for place, _ in cells), *counts)), np.uint32)
    rows, columns = places[::2].tolist(), places[1::2].tolist()
    kinds += [_COUNT] * len(counts)
    checksums += map(checksum_of_value, counts.values())
    for strip in sheet.strips:
        rows += [strip.row] * len(strip.shown)
        columns += strip.columns
        kinds += [_FORMULA if strip.formula else _CONSTANT] * len(strip.shown)
        if strip.formula:
            checksums += map(checksum_of_formula, strip.formulas())
        else:
            checksums += map(checksum_of_value, strip.shown)
    table = np.array([rows, columns, kinds, checksums], "<u4")
    # Row by row, the places take next to no room.
    in_order = table[:, np.lexsort(table[1::-1])]
    return base64.b64encode(zlib.compress(in_order.tobytes(), 4)).decode()


def checksums_of(sheets: Iterable[Sheet]) -> list[int]:
    """The checksums of the sheets' values, without their places."""
    return sorted({checksum_of_value(value) for s in sheets for value, _ in s.cells.values()})


def unseal(packed: str, *kinds: Kind) -> Sealed:
    """The cells of these kinds, or of any."""
    table = np.frombuffer(zlib.decompress(base64.b64decode(packed)), "<u4").reshape(4, -1)
    wanted = np.isin(table[2], [_KINDS.index(kind) for kind in kinds or _KINDS])
    rows, columns, _, checksums = table[:, wanted].astype(np.int64)
    return Sealed(rows, columns, checksums)


def sums_of(numbers: Floats) -> tuple[int, int]:
    """Two sums over a long column. If one cell changes, their changes divide to its place."""
    bits = np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)
    mixed = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(29)
    return int(mixed.sum()), int((mixed * _places(len(numbers))).sum())


def changed_place(numbers: Floats, sealed: tuple[int, int]) -> int | None:
    """The place of the one cell that changed, or None if several did."""
    plain, weighted = (
        (now - then) % 2**64 for now, then in zip(sums_of(numbers), sealed, strict=True)
    )
    found = np.flatnonzero(_places(len(numbers)) * np.uint64(plain) == np.uint64(weighted))
    return int(found[0]) if len(found) == 1 else None


def _places(count: int) -> np.ndarray:
    return np.arange(1, count + 1, dtype=np.uint64)
