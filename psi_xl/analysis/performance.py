"""Bad rate, KS, AUC and Gini, under each baseline that had an outcome."""

from collections.abc import Iterator
from dataclasses import dataclass

from psi_xl.history.stored import BASELINE, BaselineSeries, History, Performance, Period


@dataclass(frozen=True)
class Measured:
    """A baseline, under the key BASELINE, or a period that it is in force for."""

    place: int
    series: BaselineSeries
    key: str
    sample: Period

    @property
    def performance(self) -> Performance:
        return self.sample.performance or Performance()

    @property
    def auc(self) -> float | None:
        auc = self.performance.auc
        return None if auc is None else self.series.oriented(auc)

    def record(self) -> dict[str, object]:
        found = self.performance
        return {
            "period": self.key or "baseline",
            "baseline": self.series.baseline.sample.label,
            "known_rows": found.known_rows,
            "bad_rate": found.bad / found.known if found.known else None,
            "ks": found.ks,
            "auc": self.auc,
            "gini": None if self.auc is None else 2 * self.auc - 1,
        }


def measured_samples(history: History) -> Iterator[Measured]:
    with_target = [
        (place, series)
        for place, series in enumerate(history.baseline_series)
        if history.settings_of(series).target
    ]
    last = {label: place for place, series in with_target for label in series.labels}
    for place, series in with_target:
        for key, sample in series.samples.items():
            if key == BASELINE or last[key] == place:
                yield Measured(place, series, key, sample)
