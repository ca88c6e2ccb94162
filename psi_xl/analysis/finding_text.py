"""Findings in the sentences that a person would write, and as plain records."""

import datetime as dt
from collections.abc import Iterable, Sequence
from typing import Any

from psi_xl.analysis.costs import Costs, costs_of
from psi_xl.analysis.results import Results
from psi_xl.analysis.review import Reviewed, as_date
from psi_xl.history.finding import Cause, Finding
from psi_xl.history.stuck_values import NEARLY_ALL
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.numerals import brief_texts, number_text
from psi_xl.sources.periods import moment_of
from psi_xl.wording import Words

_NAMED = 6
# A group's share is worth a sentence once it has changed by this part of itself.
_GROWTH = 0.2
# From this share on, a blank is likely to mean something, such as no arrears.
_OFTEN_MISSING = 0.25


def percents(*shares: float) -> list[str]:
    """Whole ones, unless they are small or would look the same."""
    whole = [f"{share + 1e-12:.0%}" for share in shares]
    is_plain = len(set(whole)) == len(whole)
    return [
        text
        if share in (0, 1) or (is_plain and 0.095 <= share < 0.995)
        else f"{share + 1e-12:.1%}".replace(".0%", "%")
        for share, text in zip(shares, whole, strict=True)
    ]


class FindingText:
    def __init__(self, results: Results, words: Words) -> None:
        self.results, self.history, self.words = results, results.history, words

    def period(self, label: str) -> str:
        moment = moment_of(label)
        if not moment or moment.grain != "month":
            return label
        month = self.words("word.months").split()[moment.day.month - 1]
        return self.words("word.month", month=month, year=moment.day.year)

    def listed(self, names: Iterable[str], joint: str = "and") -> str:
        *first, last = names
        if len(first) > _NAMED:
            first, last = first[:_NAMED], self.words("word.others", count=len(first) + 1 - _NAMED)
        before = self.words("word.comma").join(first)
        return self.words(f"word.{joint}", first=before, last=last) if first else last

    def where(self, cause: Cause) -> str:
        if not cause.where:
            return ""
        level = cause.where.level or self.words("word.no_segment")
        return self.words(
            "finding.group", column=self.history.label(cause.where.column), level=level
        )

    def _bins(self, cause: Cause) -> Bins:
        variable = self.history.baseline_series[cause.series].variable(str(cause.variable))
        is_own = cause.where and cause.in_group and cause.in_group.own_bins
        return variable.bins_in(cause.where.segment if cause.where and is_own else None)

    def rows_with(self, cause: Cause) -> str:
        """The bins at the cause's places, as in: age of 30 or less."""
        bins, places = self._bins(cause), cause.places
        name, labels = (
            self.history.label(str(cause.variable)),
            bins.labels(self.words.tables["bin"], brief=True),
        )
        if cause.kind == "cut" and cause.value is not None:
            key = "range.up_to" if cause.detail == "under" else "range.over"
            return self.words(key, name=name, edge=brief_texts([cause.value])[0])
        is_range = (
            places == list(range(places[0], places[-1] + 1)) and places[-1] <= len(bins.edges) > 0
        )
        if not is_range:
            shown = (
                labels[p] if bins.kind == "value" else self.words("word.quoted", text=labels[p])
                for p in places
            )
            return self.words("range.levels", name=name, levels=self.listed(shown, "or"))
        edges, side = ["", *brief_texts(bins.cuts or bins.edges), ""], "_left" if bins.cuts else ""
        low, high = edges[places[0]], edges[places[-1] + 1]
        key = "between" if low and high else "up_to" if high else "over"
        return self.words(f"range.{key}{side}", name=name, edge=high or low, low=low, high=high)

    def _blanks(self, cause: Cause) -> dict[str, Any]:
        blanks: dict[str, Any] = {
            "period": self.period(cause.period),
            "usual": cause.usual,
            "now": cause.now,
        }
        blanks["name"] = (
            self.history.label(cause.variable) if cause.variable else self.words("word.the_model")
        )
        blanks["usual_share"], blanks["share"] = percents(cause.usual, cause.now)
        if cause.places:
            blanks["rows_with"] = self.rows_with(cause)
        if cause.value is not None:
            value = max(cause.value, 1 / cause.value) if cause.kind == "unit" else cause.value
            blanks["value"] = f"{value:,.0f}" if cause.kind == "unit" else number_text(value)
        new = [self.words("word.quoted", text=level) for level in cause.new_levels]
        blanks["new"] = self.listed(new) if new else ""
        return blanks

    def _key(self, cause: Cause) -> str:
        """Its entry in the wording's `[claim]`, `[detail]` and `[advice]`, if they have one."""
        detail = cause.detail
        if cause.kind == "missing" and not detail:
            detail = "more" if cause.now > cause.usual else "fewer"
        elif detail == "fewer" and not cause.usual:
            detail = "short"
        elif cause.kind == "unit":
            detail = "larger" if (cause.value or 1) > 1 else "smaller"
        elif cause.kind in ("new", "renamed") and cause.new_levels:
            detail = "named"
        return f"{'shift' if cause.kind == 'mix' else cause.kind}_{detail}"

    def _say(self, table: str, cause: Cause) -> str:
        key, entries = self._key(cause), self.words.tables[table]
        return entries.get(key, entries[key.partition("_")[0]]).format(**self._blanks(cause))

    def headline(self, finding: Finding) -> str:
        cause, claim = finding.cause, self._say("claim", finding.cause)
        if cause.directions:
            claims = [
                self.words(
                    f"finding.{'higher' if way > 0 else 'lower'}{'_too' * bool(n)}",
                    name=self.history.label(name),
                )
                for n, (name, way) in enumerate(cause.directions.items())
            ]
            claim = self.listed(claims)
        if cause.kind == "volume":
            return claim
        key = "finding.headline_where" if cause.where else "finding.headline"
        return self.words(
            key, claim=claim, since=self.period(finding.since), group=self.where(cause)
        )

    def details(self, finding: Finding) -> str:
        cause, say = finding.cause, self.words
        parts = [self._say("detail", cause)]
        if cause.kind == "unit" and not cause.where and cause.now < NEARLY_ALL:
            parts.append(say("finding.some_rows", share=percents(cause.now)[0]))
        if (group := cause.in_group) and not cause.is_of_values:
            parts = [say("finding.in_group", sentence=parts[0][:1].lower() + parts[0][1:])]
            usual, now = percents(group.usual_share, group.share)
            has_changed = abs(group.share / group.usual_share - 1) >= _GROWTH
            key = (
                "group_size"
                if not has_changed
                else "group_grew"
                if group.share > group.usual_share
                else "group_shrank"
            )
            rest = say("finding.rest_unchanged") if group.rest_is_unchanged else ""
            parts.append(say(f"finding.{key}", usual=usual, now=now, rest=rest))
        if cause.pooled:
            parts.append(say("finding.pooled", count=len(cause.pooled)))
        whole = [name for name in cause.also if name not in cause.in_part]
        for key, names in (("also", whole), ("in_part", cause.in_part)):
            if names:
                listed = self.listed(map(self.history.label, names))
                parts.append(say(f"finding.{key}{'_one' * (len(names) == 1)}", names=listed))
        parts += self._costs(cause)
        if cause.kind == "volume" and finding.since != cause.period:
            parts.append(say("finding.so_since", since=self.period(finding.since)))
        elif (
            not finding.ended
            and cause.psi is not None
            and cause.period != self.history.current.labels[-1]
        ):
            parts.append(say("finding.last_seen", period=self.period(cause.period)))
        if finding.year_before:
            parts.append(say("finding.year_before", period=self.period(finding.year_before)))
        return self.joined(parts)

    def joined(self, sentences: Sequence[str]) -> str:
        return self.words("word.space").join(filter(None, sentences))

    def costs(self, cause: Cause) -> Costs:
        return Costs() if cause.psi is None else costs_of(self.results, cause)

    def _costs(self, cause: Cause) -> list[str]:
        costs, parts = self.costs(cause), []
        series = self.history.baseline_series[cause.series]
        usual = series.baseline.sample.performance
        # A score from 0 to 1 needs decimals where points do not.
        is_small = bool(usual and usual.mean_score is not None and abs(usual.mean_score) < 10)
        if costs.mean_score and abs(costs.mean_score) >= (0.001 if is_small else 0.5):
            decimals = 3 if is_small else 0 if abs(costs.mean_score) >= 10 else 1
            points = f"{abs(costs.mean_score):.{decimals}f}"
            parts.append(
                self.words(
                    "cost.score_up" if costs.mean_score > 0 else "cost.score_down", points=points
                )
            )
        for key, rates in (("pass_rate", costs.pass_rate), ("bad_rate", costs.expected_bad_rate)):
            if rates and abs(rates[1] - rates[0]) >= max(0.01 * min(rates[0], 1 - rates[0]), 0.001):
                parts.append(
                    self.words(f"cost.{key}", before=f"{rates[0]:.1%}", after=f"{rates[1]:.1%}")
                )
        if parts:
            return [self.words("cost.sentence", effects=self.listed(parts))]
        return [] if costs == Costs() else [self.words("cost.none")]

    def advice(self, cause: Cause) -> str:
        if (
            cause.kind == "missing"
            and not cause.detail
            and cause.usual >= _OFTEN_MISSING
            and cause.now < 1
        ):
            return self.words("advice.missing_usual")
        if cause.kind == "shift" and cause.where:
            return self.words("advice.shift_where")
        return self.words("advice.mix") if cause.kind == "mix" else self._say("advice", cause)

    def remark(self, each: Reviewed) -> str:
        """Where the finding stands with its reviewers."""
        finding = each.finding
        remark = self.words(
            f"remark.{each.remark}",
            period=finding.ended,
            name=self.history.label(finding.joined or ""),
        )
        return self.joined([remark, self.words("remark.overdue") * each.is_overdue])

    def text(self, finding: Finding) -> str:
        return self.joined([self.headline(finding), self.details(finding)])

    def record(self, each: Reviewed) -> dict[str, Any]:
        """As the JSON has it."""
        finding, cause = each.finding, each.finding.cause
        costs = self.costs(cause)

        def typed(key: str) -> str | None:
            values = (note[key] for note in each.notes if note[key] is not None)
            return (
                "; ".join(str(as_date(v) if isinstance(v, dt.date) else v) for v in values) or None
            )

        return {
            "id": finding.id,
            "kind": cause.kind,
            "level": cause.level,
            "variable": cause.variable,
            "also": list(cause.also),
            "where": cause.where and {"column": cause.where.column, "level": cause.where.level},
            "since": finding.since,
            "state": each.state,
            "text": self.text(finding),
            "advice": self.advice(cause),
            "psi": cause.psi,
            "mean_score_effect": costs.mean_score,
            "pass_rate_effect": costs.pass_rate and costs.pass_rate[1] - costs.pass_rate[0],
            "expected_bad_rate_effect": (rates := costs.expected_bad_rate) and rates[1] - rates[0],
            "reopened": each.remark in ("worse", "ran_out"),
            "overdue": each.is_overdue,
            **{key: typed(key) for key in ("cause", "action", "owner", "due")},
        }
