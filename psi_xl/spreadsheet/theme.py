"""How cells and charts look. Inputs, carried figures and formulas each look different."""

from typing import Literal, NamedTuple

FONT = "Calibri"
INK, MUTED, NAVY, BLUE, RULE, BAND = "1F2933", "5F6B7A", "1F3A5F", "1F4FBF", "D5DAE1", "E9EEF5"
BASELINE_BAR, CURRENT_BAR, WATCH_LINE, ACT_LINE = "A9B4C2", "1F5FA8", "D99100", "C0262D"
LINES = ("1F5FA8", "2A9D8F", "7B52AB", "6B7785", "8C5A2B", "56B4E9")
RAMP = (
    *("0B2545", "1B4079", "2F62A3", "4F8AC9", "8DB8E0", "CFE0F0"),
    *("F6E3B4", "EDC06B", "D99A3D", "B46F22", "7F4A14", "8E8E8E", "C9C9C9"),
)
SCALE = ("FFFFFF", "FFEFC2", "F7AE9E")


class Highlight(NamedTuple):
    """What a conditional rule changes. `format` adds a mark, so that colour is never alone."""

    color: str
    fill: str | None = None
    bold: bool = False
    format: str | None = None


GOOD = Highlight("1E6B3A", "E1F1E5")
WATCH = Highlight("7A4B00", "FFE59E", bold=True)
ACT = Highlight("FFFFFF", "C0262D", bold=True)
UNKNOWN = Highlight(MUTED, "ECEEF1")


class Style(NamedTuple):
    """`fit` widens the column for the cell. Text that neither fits nor wraps runs on rightwards."""

    format: str = "General"
    align: Literal["left", "center", "right"] = "left"
    size: float = 10
    color: str = INK
    fill: str | None = None
    bold: bool = False
    underline: bool = False
    wrap: bool = False
    fit: bool = False
    ruled: bool = True
    locked: bool = True

    @property
    def total(self) -> "Style":
        return self._replace(bold=True, fill=BAND)

    @property
    def carried(self) -> "Style":
        """A figure that psi-xl counted or measured, which no formula here can redo."""
        return self._replace(color=BLUE)

    @property
    def input(self) -> "Style":
        return self._replace(color=BLUE, fill="FFF9DB", locked=False)

    @property
    def header(self) -> "Style":
        return Style("@", self.align, color="FFFFFF", fill=NAVY, bold=True, wrap=True)


PLAIN = Style(ruled=False)
TITLE = PLAIN._replace(size=16, color=NAVY, bold=True)
HEADING = PLAIN._replace(size=12, color=NAVY, bold=True)
VERDICT = PLAIN._replace(size=13, bold=True)
NOTE = PLAIN._replace(color=MUTED)

TEXT = Style()
LABEL = Style(wrap=True, fit=True)
LINK = LABEL._replace(color=NAVY, underline=True)
PROSE = Style(wrap=True)
WORD = Style(align="center", fit=True)
NUMBER = Style(align="right", fit=True)
COUNT = Style("#,##0", "right", fit=True)
SHARE = Style("0.00%", "right")
SHARE_CHANGE = Style("+0.00%;-0.00%;0.00%", "right")
FIGURE = Style("0.000", "right")
STEP = Style("0.0000", "right")
CHANGE = Style("+0.000;-0.000;0.000", "right")
POINTS = Style("+0.00;-0.00;0.00", "right")
CHANCE = Style('[<0.0001]"<0.0001";0.0000', "right")
STATISTIC = Style("#,##0.00", "right")
DATE = Style("yyyy\\-mm\\-dd", "center")
# Text format, or Excel turns the choice 2011-12 into a date.
CHOICE = TEXT.input._replace(format="@", bold=True)
