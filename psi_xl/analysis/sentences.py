"""Results in words and as plain records, for the JSON, alerts and the Review sheet."""

from collections.abc import Iterable
from typing import Any

from psi_xl.analysis.figures import FIGURES
from psi_xl.analysis.quality import ShareMove
from psi_xl.analysis.results import Key, Result, VariableResults
from psi_xl.analysis.verdict import RowsAlert
from psi_xl.history.stored import History
from psi_xl.kernel.numerals import brief_texts
from psi_xl.sources.population import RARE_SEGMENTS
from psi_xl.wording import Words, words_for


def _percent(share: float) -> str:
    """A half is rounded up, as a spreadsheet does it."""
    return f"{share + 1e-12:.1%}"


class Sentences:
    def __init__(self, history: History, words: Words | None = None) -> None:
        self.words = words or words_for(history.settings.lang, dated=history.dated)
        self._labels: dict[Key, list[str]] = {}

    def bins(self, found: VariableResults) -> list[str]:
        place, segment, name = found.key
        key = place, segment if segment in found.counts.variable.segment_bins else None, name
        if key not in self._labels:
            self._labels[key] = found.counts.bins.labels(self.words.tables["bin"], brief=True)
        return self._labels[key]

    def segment(self, name: str | None) -> str:
        """A segment's name. Rows that have none are a segment too."""
        if name is None:
            return self.words("word.all_segments")
        if name == RARE_SEGMENTS:
            return self.words("word.rare_segments")
        return name or self.words("word.no_segment")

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

    def warning(self, move: ShareMove) -> str:
        shares = {"usual": _percent(move.usual), "now": _percent(move.now)}
        return self.words(f"warning.{move.kind}", value=stuck_value(move), **shares)

    def rows_alert(self, alert: RowsAlert) -> str:
        return self.words(f"rows_alert.{alert.status}", period=alert.period, rows=alert.rows)

    def records(self, results: Iterable[Result]) -> list[dict[str, Any]]:
        """Results as the JSON and the DataFrame give them."""
        keys = [key for key, figure in FIGURES.items() if figure.in_json]
        records: list[dict[str, Any]] = []
        of, by_period = None, []
        for result in results:
            if result.of is not of:
                of, by_period = result.of, list(zip(*map(result.of.values, keys), strict=True))
            records.append(
                {
                    "variable": result.variable,
                    "period": result.period,
                    "segment": None if result.segment is None else self.segment(result.segment),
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
    return "" if move.value is None else brief_texts([move.value])[0]
