"""A monitored column and its frozen bins. These classes are part of the stored format."""

from msgspec import Struct

from psi_xl.kernel.bins import Bins


class Grid(Struct):
    """Bins fine enough that quantile, width and tree bins are all sums of them."""

    fine: Bins
    quantile: tuple[float, ...]
    width: tuple[float, ...]


class Variable(Struct, omit_defaults=True):
    """`segment_bins` are for the segments that sit mostly inside one of the common `bins`."""

    name: str
    method: str
    bins: Bins
    grid: Grid | None = None
    segment_bins: dict[str, Bins] = {}

    def bins_in(self, segment: str | None) -> Bins:
        return self.bins if segment is None else self.segment_bins.get(segment, self.bins)
