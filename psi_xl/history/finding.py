"""A finding as it is recorded. These classes are part of the stored format."""

from typing import Literal

from msgspec import Struct

Kind = Literal[
    "missing", "unit", "stuck", "renamed", "new", "cut", "mix", "shift", "volume",
    "discrimination", "calibration",
]  # fmt: skip
Level = Literal["watch", "act"]
# The kinds that are faults in the data, and not moves of the population.
DATA_KINDS = ("missing", "unit", "stuck", "renamed", "new", "volume")
MODEL_KINDS: tuple[Kind, ...] = ("discrimination", "calibration")


class Where(Struct, frozen=True, omit_defaults=True):
    """The rows in which a column has one level. `segment` is its key, if the user named it."""

    column: str
    level: str
    segment: str | None = None


class GroupCounts(Struct, omit_defaults=True):
    """The leading variable's counts in the group, which may be on the segment's `own_bins`."""

    actual: list[float]
    expected: list[float]
    # The group's share of all rows.
    share: float
    usual_share: float
    rest_is_unchanged: bool = False
    own_bins: bool = False


class MixCounts(Struct):
    """A row of `counts` in the bins of `variable`, for each set of the leading variable's bins."""

    variable: str
    rows: list[list[int]]
    counts: list[list[float]]


class Cause(Struct, omit_defaults=True):
    """What was found in one period, or in the `pooled` ones that end with it.

    `usual` and `now` are the share of the bins at `places`, within the group if there is one. For
    `volume` they are rows, and for the model's own kinds its Gini or its bad rate.
    """

    kind: Kind
    level: Level
    period: str
    series: int
    variable: str | None = None
    # Which sentence tells it, where the kind has several.
    detail: str = ""
    psi: float | None = None
    usual: float = 0.0
    now: float = 0.0
    places: list[int] = []
    # The stuck value, the factor of a unit, or the edge of an empty range.
    value: float | None = None
    new_levels: list[str] = []
    # The other variables that it accounts for, and the PSI that is left of each.
    also: dict[str, float | None] = {}
    # Those of them that it takes another cause to account for as well.
    in_part: list[str] = []
    # For the numbers that the headline names: 1 if higher, -1 if lower.
    directions: dict[str, int] = {}
    where: Where | None = None
    pooled: list[str] = []
    in_group: GroupCounts | None = None
    mix: MixCounts | None = None
    # What it adds to the share of each of the score's bins.
    score_shift: list[float] = []

    @property
    def size(self) -> float | None:
        """What tells whether it has got worse."""
        if self.kind in MODEL_KINDS:
            return abs(self.now / self.usual - 1)
        if self.is_of_values:
            return self.now
        return self.psi and self.psi * (self.in_group.share if self.in_group else 1)

    @property
    def is_of_values(self) -> bool:
        """A stuck number, or numbers out of range. Their shares are always of all rows."""
        return self.detail in ("value", "range")

    @property
    def variables(self) -> list[str]:
        return [*filter(None, [self.variable]), *self.also]


class Acceptance(Struct, array_like=True):
    """The terms that were typed in Review, and how bad the finding was then."""

    terms: str
    level: Level
    size: float | None


class Finding(Struct, omit_defaults=True):
    """One cause for as long as it lasts. `cause` is from the last period that showed it."""

    cause: Cause
    since: str
    id: str = ""
    # The first period without it, and the finding that took it in, if one did.
    ended: str | None = None
    joined: str | None = None
    # The period in which the same move came a year earlier, and went again.
    year_before: str | None = None
    in_review: bool = False
    acceptance: Acceptance | None = None
