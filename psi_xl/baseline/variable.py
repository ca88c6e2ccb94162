"""A monitored column and its frozen bins. These classes are part of the stored format."""

from msgspec import Struct

from psi_xl.kernel.bins import Bins


class Grid(Struct):
    """Bins fine enough that quantile, width and tree bins are all sums of them."""

    fine: Bins
    quantile: tuple[float, ...]
    width: tuple[float, ...]


class Variable(Struct, omit_defaults=True):
    name: str
    method: str
    bins: Bins
    grid: Grid | None = None
