"""Whether the blanks at the end of a column are missing values in a table of records."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """Where a column of cells stands, and what stands beside it.

    If it ends in a blank, `lengths` has the filled rows of each column in its unbroken run of
    columns, from the column `first` on. They are counted within its own rows.
    """

    sheet: str
    top: int
    column: int
    rows: int
    first: int
    lengths: tuple[int, ...]

    def has_beside_it(self, other: "Place") -> bool:
        is_level = other.top < self.top + self.rows and self.top < other.top + other.rows
        is_in_run = 0 <= other.column - self.first < len(self.lengths)
        return other.sheet == self.sheet and other.column != self.column and is_level and is_in_run

    def records(self, other: "Place | None") -> int:
        """How many of its rows are records of a table, or 0 if that cannot be seen."""
        beside = [n for column, n in enumerate(self.lengths, self.first) if column != self.column]
        if not beside or (other and self.has_beside_it(other)):
            return 0
        # Samples that stand side by side have each its own length. A table has a full first column.
        longest = max(beside)
        return longest if beside[0] == longest or beside.count(longest) > 1 else 0
