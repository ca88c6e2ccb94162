"""Native charts, with the stored results that a preview needs to draw them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from openpyxl.chart import BarChart, LineChart
from openpyxl.chart.axis import ChartLines
from openpyxl.chart.data_source import (
    AxDataSource,
    NumData,
    NumDataSource,
    NumFmt,
    NumRef,
    NumVal,
    StrData,
    StrRef,
    StrVal,
)
from openpyxl.chart.legend import Legend
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import Series as ChartSeries
from openpyxl.chart.series import SeriesLabel
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.drawing.text import (
    CharacterProperties,
    Paragraph,
    ParagraphProperties,
    RegularTextRun,
)

from psi_xl.kernel.numerals import number_text
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Ref, Value, storable

_POINT = 12_700
Kind = Literal["line", "columns", "bars", "stacked"]
Read = Callable[[Ref], list[Value]]


@dataclass(frozen=True)
class Series:
    name: Ref
    values: Ref
    color: str


@dataclass(frozen=True)
class Chart:
    """It covers the cells of `place`. `limits` are dashed lines over the series."""

    kind: Kind
    place: Ref
    title: str
    categories: Ref
    series: Sequence[Series]
    format: str
    limits: Sequence[Series] = ()


def draw(chart: Chart, read: Read) -> Any:
    """The chart for openpyxl, with each setting whose absence Excel reads in its own way."""
    drawn = _plot(chart)
    categories = AxDataSource(strRef=_texts(chart.categories, read))
    for series in chart.series:
        made = _series(series, categories, read)
        if chart.kind == "line":
            _as_line(made, series.color, "solid", "circle" if series.values.width < 25 else "none")
        else:
            made.graphicalProperties = GraphicalProperties(solidFill=series.color)
            made.invertIfNegative = False
        drawn.series.append(made)
    if chart.limits:
        lines = drawn if chart.kind == "line" else LineChart(varyColors=False)
        for series in chart.limits:
            made = _series(series, categories, read)
            is_point = series.values.width == series.values.height == 1
            _as_line(made, series.color, "dash", "dash" if is_point else "none")
            lines.series.append(made)
        if lines is not drawn:
            drawn += lines
    _dress(drawn, chart)
    return drawn


def _plot(chart: Chart) -> Any:
    if chart.kind == "line":
        return LineChart(varyColors=False)
    is_stacked = chart.kind == "stacked"
    return BarChart(
        barDir="bar" if chart.kind == "bars" else "col",
        grouping="percentStacked" if is_stacked else "clustered",
        overlap=100 if is_stacked else 0,
        gapWidth=50,
        varyColors=False,
    )


def _texts(cells: Ref, read: Read) -> StrRef:
    texts = [v if isinstance(v, str) else "" if v is None else number_text(v) for v in read(cells)]
    points = [StrVal(idx=place, v=text) for place, text in enumerate(texts) if text]
    return StrRef(f=f"{cells:$}", strCache=StrData(ptCount=len(texts), pt=points))


def _series(series: Series, categories: AxDataSource, read: Read) -> ChartSeries:
    values = read(series.values)
    points = [
        NumVal(idx=place, v=repr(value))
        for place, value in enumerate(values)
        if isinstance(value, int | float)
    ]
    cache = NumData(formatCode="General", ptCount=len(values), pt=points)
    return ChartSeries(
        tx=SeriesLabel(strRef=_texts(series.name, read)),
        cat=categories,
        val=NumDataSource(numRef=NumRef(f=f"{series.values:$}", numCache=cache)),
    )


def _as_line(series: ChartSeries, color: str, dash: Any, symbol: Any) -> None:
    width = int(_POINT * (2 if dash == "solid" else 1.25))
    line = LineProperties(solidFill=color, w=width, prstDash=dash)
    series.graphicalProperties = GraphicalProperties(ln=line)
    look = GraphicalProperties(solidFill=color, ln=LineProperties(solidFill=color))
    series.marker = Marker(symbol=symbol, size=14 if symbol == "dash" else 4, spPr=look)
    series.smooth = False


def _font(size: int, color: str, *, bold: bool = False) -> CharacterProperties:
    return CharacterProperties(sz=size * 100, b=bold, solidFill=color)


def _dress(drawn: Any, chart: Chart) -> None:
    small = RichText(p=[Paragraph(pPr=ParagraphProperties(defRPr=_font(9, theme.MUTED)), r=[])])
    faint = GraphicalProperties(ln=LineProperties(solidFill=theme.RULE))
    run = RegularTextRun(rPr=_font(10, theme.INK, bold=True), t=storable(chart.title))
    drawn.title = Title(tx=Text(rich=RichText(p=[Paragraph(r=[run])])), overlay=False)
    position: Any = "r" if chart.kind in ("stacked", "line") else "b"
    has_legend = len(chart.series) + len(chart.limits) > 1
    drawn.legend = Legend(legendPos=position, overlay=False, txPr=small) if has_legend else None
    drawn.roundedCorners = False
    drawn.graphical_properties = faint
    for axis in (drawn.x_axis, drawn.y_axis):
        axis.delete, axis.txPr, axis.spPr = False, small, faint
    drawn.x_axis.tickLblPos = "low"
    drawn.y_axis.numFmt = NumFmt(chart.format, sourceLinked=False)
    drawn.y_axis.majorGridlines = ChartLines(spPr=faint)
    drawn.y_axis.scaling.min = 0
    if chart.kind == "bars":
        # The first bin goes on top, as in the table beside it, and the scale stays below.
        drawn.x_axis.scaling.orientation = "maxMin"
        drawn.x_axis.tickLblSkip = 1
        drawn.y_axis.crosses, drawn.y_axis.axPos = "max", "b"
    else:
        drawn.x_axis.axPos = "b"
    place = chart.place
    drawn.anchor = TwoCellAnchor(
        _from=AnchorMarker(col=place.left - 1, row=place.top - 1, colOff=6 * _POINT),
        to=AnchorMarker(col=place.right, row=place.bottom),
    )
