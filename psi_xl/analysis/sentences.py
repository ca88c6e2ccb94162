"""Results in words and as plain records, for the JSON, alerts and the Review sheet."""

from collections.abc import Iterable
from typing import Any

from psi_xl.analysis.figures import FIGURES
from psi_xl.analysis.quality import ShareMove
from psi_xl.analysis.results import Key, Result, VariableResults
from psi_xl.history.stored import History
from psi_xl.kernel.numerals import number_text
from psi_xl.sources.population import RARE_SEGMENTS, segment_parts
from psi_xl.wording import Words, words_for


def _percent(share: float) -> str:
    """A half is rounded up, as a spreadsheet does it."""
    return f"{share + 1e-12:.1%}"


class Sentences:
    def __init__(self, history: History, words: Words | None = None) -> None:
        self.words = words or words_for(history.settings.lang, dated=history.dated)
        self._history = history
        self._labels: dict[Key, list[str]] = {}

    def bins(self, found: VariableResults) -> list[str]:
        place, segment, name = found.key
        key = place, segment if segment in found.counts.variable.segment_bins else None, name
        if key not in self._labels:
            self._labels[key] = found.counts.bins.labels(self.words.tables["bin"], brief=True)
        return self._labels[key]

    def level(self, segment: str) -> str:
        """A segment's level. Rows that have none are a segment too."""
        level = segment_parts(segment)[1]
        return (
            self.words("word.rare_segments")
            if level == RARE_SEGMENTS
            else level or self.words("word.no_segment")
        )

    def segment(self, segment: str | None) -> str:
        """A segment's name, with its column unless that is the first."""
        if segment is None:
            return self.words("word.all_segments")
        column = segment_parts(segment)[0]
        return f"{column}: {self.level(segment)}" if column else self.level(segment)

    def top_bin(self, result: Result) -> str | None:
        return None if result.top_place is None else self.bins(result.of)[int(result.top_place) - 1]

    def why(self, result: Result) -> str:
        """For a breach, one sentence: which bin moved, and what accounts for it."""
        if result.cause is None:
            return ""
        blanks = {
            "bin": self.top_bin(result),
            "expected": _percent(result.top_bin_expected),
            "actual": _percent(result.top_bin_actual),
            "outside": _percent(result.outside_share),
            "levels": self._new_levels(result.new_levels),
        }
        parts = [
            "rose" if result.top_bin_actual > result.top_bin_expected else "fell",
            result.cause,
            *["floor"] * result.owed_to_floor,
            *["noise"] * result.within_noise,
            "end",
        ]
        return "".join(self.words(f"why.{part}", **blanks) for part in parts)

    def _new_levels(self, names: list[str]) -> str:
        return self.words("why.levels", names=", ".join(names)) if names else ""

    def records(self, results: Iterable[Result]) -> list[dict[str, Any]]:
        """Results as the JSON and the DataFrame give them."""
        keys = [key for key, figure in FIGURES.items() if figure.in_json]
        records: list[dict[str, Any]] = []
        of, by_period, column = None, [], None
        for result in results:
            if result.of is not of:
                column = (
                    None
                    if result.segment is None
                    else self._history.segment_column(result.of.series, result.segment)
                )
                of, by_period = result.of, list(zip(*map(result.of.values, keys), strict=True))
            records.append(
                {
                    "variable": result.variable,
                    "period": result.period,
                    "segment": None if result.segment is None else self.level(result.segment),
                    "segment_column": column,
                    "baseline": result.baseline,
                    "rows": result.rows,
                    **dict(zip(keys, by_period[result.place], strict=True)),
                    "top_bin": self.top_bin(result),
                    "warnings": result.warnings,
                    "new_levels": result.new_levels,
                    "why": self.why(result) or None,
                }
            )
        return records


def stuck_value(move: ShareMove) -> str:
    return "" if move.value is None else number_text(move.value)
