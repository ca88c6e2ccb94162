"""Whether the model still works, and what a drift will cost: by period, under each baseline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import get_args

import numpy as np

from psi_xl.history.stored import BASELINE, Bands, BaselineSeries, History, Performance, Period
from psi_xl.kernel.column import Floats
from psi_xl.kernel.stability import Status, status_places

# A period is mature once its known share is this part of the baseline's.
MATURE = 0.9
# A 95% interval reaches this many standard errors each way.
INTERVAL = 1.959963984540054


@dataclass(frozen=True)
class Measured:
    """A baseline, under the key BASELINE, or a period that it is in force for; or one segment."""

    history: History = field(compare=False)
    place: int
    key: str
    segment: str | None = None

    @property
    def series(self) -> BaselineSeries:
        return self.history.baseline_series[self.place]

    @cached_property
    def sample(self) -> Period:
        return self.series.samples[self.key]

    @cached_property
    def baseline(self) -> "Measured":
        return replace(self, key=BASELINE)

    @cached_property
    def performance(self) -> Performance:
        found = self.sample.performance or Performance()
        return found if self.segment is None else found.segments.get(self.segment, Performance())

    @property
    def scale(self) -> float:
        """The effective rows that one unit of weight stands for."""
        size = self.sample.part(self.segment).size
        return size.effective / (size.weight or 1)

    @property
    def known_share(self) -> float:
        return self.performance.known_rows / (self.sample.part(self.segment).size.rows or 1)

    @property
    def is_mature(self) -> bool:
        return (
            self.known_share > 0
            and round(self.known_share - MATURE * (self.baseline.known_share or 1), 12) >= 0
        )

    @property
    def bad_rate(self) -> float | None:
        found = self.performance
        return found.bad / found.known if found.known else None

    @property
    def auc(self) -> float | None:
        auc = self.performance.auc
        return None if auc is None else self.series.oriented(auc)

    @property
    def gini(self) -> float | None:
        return None if self.auc is None else 2 * self.auc - 1

    @property
    def spreads(self) -> tuple[float, float]:
        """Where they were not measured, they are taken from the AUC (Hanley and McNeil)."""
        auc = max(self.auc or 0, 1 - (self.auc or 0))
        return self.performance.spreads or (
            auc / (2 - auc) - auc**2,
            2 * auc**2 / (1 + auc) - auc**2,
        )

    @property
    def gini_error(self) -> float:
        found, (of_bad, of_good) = self.performance, self.spreads
        return 2 * math.sqrt(
            (of_bad / found.bad + of_good / (found.known - found.bad)) / self.scale
        )

    @property
    def gini_fall(self) -> float | None:
        """As a share of the baseline's Gini."""
        usual, now = self.baseline.gini, self.gini
        return 1 - now / usual if usual and usual > 0 and now is not None and self.key else None

    @property
    def gini_p_value(self) -> float:
        """The chance of so large a fall. With few bad rows, their own spread cannot be trusted."""
        fall, found = (self.baseline.gini or 0) - (self.gini or 0), self.performance
        of_bad, of_good = map(max, self.spreads, self.baseline.spreads)
        own = 4 * (of_bad / found.bad + of_good / (found.known - found.bad)) / self.scale
        return math.erfc(fall / math.sqrt(2 * max(own + self.baseline.gini_error**2, 1e-18))) / 2

    @property
    def uses_pd(self) -> bool:
        return bool(self.history.settings_of(self.series).pd)

    @cached_property
    def band_rates(self) -> Floats | None:
        """The bad rate to expect in each score band: its mean PD, or else the baseline's."""
        own, usual = self.performance.bands, self.baseline.performance.bands
        if own and self.uses_pd:
            rates = np.array(own.mean_pds or [None] * len(own.weight), float)
            weights = np.array(own.weight) * ~np.isnan(rates)
            mean = np.nansum(rates * weights) / weights.sum() if weights.any() else None
            return None if mean is None else np.nan_to_num(rates, nan=mean)
        if not (own and usual and any(usual.known)):
            return None
        known = np.array(usual.known, float)
        return np.where(
            known > 0, usual.bad / np.where(known > 0, known, 1), sum(usual.bad) / known.sum()
        )

    @property
    def bands(self) -> Bands:
        return self.performance.bands or Bands([], [], [])

    @property
    def expected_bad_rate(self) -> float | None:
        """Of all rows. It needs no outcomes."""
        rates = self.band_rates
        return None if rates is None else float(np.average(rates, weights=self.bands.weight))

    @property
    def expected_bad(self) -> float | None:
        """Among the rows whose outcome is known."""
        return (
            None if self.band_rates is None else float(self.band_rates @ self.bands.known) or None
        )

    @property
    def ratio(self) -> float | None:
        """Observed over expected."""
        is_compared = self.expected_bad and (self.key or self.uses_pd)
        return (
            self.performance.bad / self.expected_bad if is_compared and self.expected_bad else None
        )

    @property
    def expected_variance(self) -> float:
        """Of observed less expected, in weights. The baseline's own bad rates are uncertain too."""
        rates, known = np.asarray(self.band_rates), np.array(self.bands.known, float)
        variances = known * rates * (1 - rates)
        if self.uses_pd:
            return float(variances.sum() / self.scale)
        usual = np.maximum(np.array(self.baseline.bands.known) * self.baseline.scale, 1)
        # A band with no bad row in the baseline may still have some.
        rates = (rates * usual + 0.5) / (usual + 1)
        return float((known * rates * (1 - rates) * (1 / self.scale + known / usual)).sum())

    @property
    def ratio_p_value(self) -> float:
        """On the square roots of the counts, which are near normal even when few rows are bad."""
        expected = self.expected_bad or 1
        error = math.sqrt(max(self.expected_variance, 1e-18) / expected) / 2
        plain = abs(self.performance.bad - expected) / math.sqrt(expected) / 2
        roots = abs(math.sqrt(self.performance.bad) - math.sqrt(expected))
        return math.erfc(min(plain, roots) / error / math.sqrt(2))

    def _status(self, size: float, p_value: float, name: str, baseline_counts: bool) -> Status:
        settings = self.history.settings
        rows = [
            self.performance.known_rows,
            *[self.baseline.performance.known_rows] * baseline_counts,
        ]
        limits = getattr(settings, f"{name}_watch"), getattr(settings, f"{name}_act")
        words: tuple[Status, ...] = get_args(Status)
        return words[
            int(
                status_places(
                    size, min(rows) < settings.min_rows, p_value > settings.chance, *limits
                )
            )
        ]

    @property
    def discrimination(self) -> Status | None:
        if self.gini_fall is None or not self.is_mature:
            return None
        return self._status(self.gini_fall, self.gini_p_value, "gini", True)

    @property
    def calibration(self) -> Status | None:
        if self.ratio is None or not (self.is_mature and self.key):
            return None
        size = max(self.ratio, 1 / max(self.ratio, 1e-9))
        return self._status(size, self.ratio_p_value, "ratio", not self.uses_pd)

    @property
    def pass_rates(self) -> dict[float, float]:
        """By cut-off. A score on the cut-off passes."""
        is_good = self.series.high_is_good
        return {
            at: 1 - (under if is_good else over) for at, under, over in self.performance.cutoffs
        }

    @property
    def pass_rate(self) -> float | None:
        cutoff = self.history.settings.cutoff
        return None if cutoff is None else self.pass_rates.get(cutoff)

    def record(self) -> dict[str, object]:
        found, gini = self.performance, self.gini
        reach = 0 if gini is None else INTERVAL * self.gini_error
        return {
            "period": self.key or "baseline",
            "baseline": self.series.baseline.sample.label,
            "known_rows": found.known_rows,
            "mature": self.is_mature,
            "bad_rate": self.bad_rate,
            "ks": found.ks,
            "auc": self.auc,
            "gini": gini,
            "gini_low": None if gini is None else gini - reach,
            "gini_high": None if gini is None else gini + reach,
            "discrimination": self.discrimination,
            "observed_over_expected": self.ratio,
            "calibration": self.calibration,
            "mean_score": found.mean_score,
            "expected_bad_rate": self.expected_bad_rate,
            "pass_rate": self.pass_rate,
        }


def measured_samples(history: History) -> Iterator[Measured]:
    """Those of each baseline that had an outcome, a PD or a cut-off."""
    kept = [
        (place, series)
        for place, series in enumerate(history.baseline_series)
        if (own := history.settings_of(series)).target or own.pd or own.cutoff is not None
    ]
    last = {label: place for place, series in kept for label in series.labels}
    for place, series in kept:
        for key in series.samples:
            if key == BASELINE or last[key] == place:
                yield Measured(history, place, key)


def mature_periods(history: History) -> list[Measured]:
    """The periods whose outcomes are in, in order. The lights judge the last."""
    order = list(history.periods)
    found = (sample for sample in measured_samples(history) if sample.key and sample.is_mature)
    return sorted(found, key=lambda sample: order.index(sample.key))
