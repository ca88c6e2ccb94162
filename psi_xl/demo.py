"""A synthetic loan book with a story, to show what psi-xl finds."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from psi_xl.api.packing import pack
from psi_xl.api.reports import Report, report
from psi_xl.errors import FileError
from psi_xl.files import write_whole
from psi_xl.kernel.bins import Bins
from psi_xl.sources.population import Progress

BASELINE = "2026-01:2026-03"
_BASE_SCORE = 480
# An additive scorecard: each characteristic's edges, its points by bin, and those for missing.
_SCORECARD: dict[str, tuple[list[float], list[int], int]] = {
    "age": ([25, 30, 35, 45, 55], [12, 22, 31, 40, 47, 53], 12),
    "debt_to_income": ([0.1, 0.2, 0.3, 0.4, 0.5], [71, 60, 47, 33, 18, 4], 4),
    "utilisation": ([0.15, 0.3, 0.5, 0.7, 0.9], [68, 59, 46, 30, 16, 3], 38),
    "enquiries_6m": ([0, 1, 2, 4], [44, 36, 27, 15, 2], 27),
    "years_employed": ([1, 3, 6, 12], [8, 17, 26, 34, 41], 14),
}


def loans(rows_a_month: int = 2_500, seed: int = 7, *, with_story: bool = True) -> pd.DataFrame:
    """A year of applications. The last two months have no outcomes yet."""
    rng = np.random.default_rng(seed)
    month = np.repeat(np.arange(1, 13), rng.poisson(rows_a_month, 12))
    rows, story_month = len(month), month * with_story

    def pick(shares: dict[Any, float]) -> Any:
        return rng.choice(list(shares), rows, p=list(shares.values()))

    def sometimes(chance: Any) -> Any:
        return rng.random(rows) < chance

    campaign = sometimes(np.clip(story_month - 7, 0, None) * 0.055)
    channel = np.where(campaign, "broker", pick({"online": 0.5, "branch": 0.32, "broker": 0.18}))
    strain = rng.normal(0, 1, rows) + 1.3 * campaign
    age = 19 + rng.gamma(4, np.where(campaign, 2.1, 5))
    income = np.exp(rng.normal(10.5 + 0.008 * age, 0.42))
    purpose = pick(
        {"debt consolidation": 0.42, "car": 0.22, "home improvement": 0.2, "other": 0.16}
    )
    book = pd.DataFrame(
        {
            "application_id": [f"A{number:07}" for number in range(1, rows + 1)],
            "applied_on": [
                f"2026-{m:02}-{d:02}" for m, d in zip(month, rng.integers(1, 29, rows), strict=True)
            ],
            "channel": channel,
            "age": age.clip(max=80).astype(int),
            "income": income.round(-2).astype(int),
            "loan_amount": (income * rng.beta(2.5, 7, rows))
            .round(-2)
            .clip(1000, 40_000)
            .astype(int),
            "term_months": pick({24: 0.18, 36: 0.47, 48: 0.15, 60: 0.2}),
            "debt_to_income": (0.27 + 0.08 * strain + rng.normal(0, 0.07, rows))
            .clip(0.01)
            .round(3),
            "utilisation": (0.42 + 0.08 * strain + rng.normal(0, 0.2, rows)).clip(0, 1.2).round(2),
            "enquiries_6m": rng.poisson(np.exp(0.25 * strain)),
            "years_employed": ((age - 18) * rng.beta(1.2, 2.6, rows)).round(1),
            "months_since_arrears": np.where(sometimes(0.3), rng.integers(1, 84, rows), np.nan),
            "housing": pick({"rent": 0.44, "mortgage": 0.41, "own": 0.12, "with family": 0.03}),
            "purpose": np.where((story_month >= 11) & sometimes(0.012), "solar panels", purpose),
            "region": pick({"north": 0.27, "south": 0.31, "east": 0.22, "west": 0.2}),
        }
    )
    book.loc[sometimes(np.where(story_month >= 11, 0.19, 0.02)), "utilisation"] = np.nan
    score = np.full(rows, _BASE_SCORE)
    for name, (edges, points, missing) in _SCORECARD.items():
        score += np.where(
            book[name].isna(), missing, np.take(points, np.searchsorted(edges, book[name]))
        )
    defaulted = sometimes(1 / (1 + np.exp((score - 585) / 30 - 0.25 * strain)))
    return book.assign(score=score, bad=pd.array(np.where(month <= 10, defaulted, np.nan), "Int64"))


def scorecard() -> pd.DataFrame:
    """The model, as someone would type it."""
    lines: list[tuple[str, str, int]] = [("base points", "", _BASE_SCORE)]
    for name, (edges, points, missing) in _SCORECARD.items():
        labels = Bins("interval", tuple(edges)).labels()
        lines += [(name, *line) for line in zip(labels, (*points, missing), strict=True)]
    return pd.DataFrame(lines, columns=["variable", "bin", "points"])


def options() -> dict[str, Any]:
    """The settings that the demo is monitored with."""
    return {
        "model": "Personal loans (synthetic)",
        "period": "applied_on",
        "baseline": BASELINE,
        "segment": "channel",
        "score": "score",
        "target": "bad",
        "cutoff": 640,
        "scorecard": scorecard(),
    }


def write_demo(folder: Path, lang: str, progress: Progress) -> tuple[Report, list[Path]]:
    """Its files are the same each time, so a second run replaces them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    data = folder / "demo-loans.csv"
    write_whole(data, loans().to_csv(index=False, lineterminator="\n").encode(), force=True)
    card = folder / "demo-scorecard.csv"
    write_whole(card, scorecard().to_csv(index=False, lineterminator="\n").encode(), force=True)
    settings = options()
    settings["scorecard"] = card
    found = report(data, lang=lang, progress=progress, **settings)
    books = [found.save(folder / "demo-2026-12.xlsx", force=True)]
    (folder / "other-models").mkdir(exist_ok=True)
    for name, rows in _other_models().items():
        settings = options()
        settings.update(model=f"{name} (synthetic)", segment=None, values="none")
        other = report(rows, lang=lang, **settings)
        books.append(
            other.save(
                folder / "other-models" / f"{name.replace(' ', '-').lower()}.xlsx", force=True
            )
        )
    committee = pack(books, lang=lang).save(folder / "committee.xlsx", force=True)
    return found, [data, card, books[0], committee]


def _other_models() -> dict[str, pd.DataFrame]:
    """For the pack: one model that is calm, and one whose accounts go bad too often from May."""
    cars, cards = (
        loans(1_500, seed, with_story=False)[["applied_on", *_SCORECARD, "score", "bad"]]
        for seed in (1, 2)
    )
    is_worse = (cards["applied_on"] >= "2026-05") & cards["bad"].notna() & (cards.index % 11 == 0)
    return {"Car loans": cars, "Credit cards": cards.assign(bad=cards["bad"].mask(is_worse, 1))}
