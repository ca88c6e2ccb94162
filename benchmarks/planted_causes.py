"""Whether a report names the causes that were planted, and no others.

python benchmarks/planted_causes.py [runs of each case]
"""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

import psi_xl

MONTHS, BASELINE_MONTHS = 9, 3
SIZES = (1_000, 2_000, 5_000, 10_000)
GROUPS = [("channel", "broker"), ("channel", "branch"), ("region", "south"), ("term", 60)]


def applicants(rng, rows):
    """Correlated through age and financial strain, as a lender's are. The score comes later."""
    channel = rng.choice(["online", "branch", "broker"], rows, p=[0.45, 0.3, 0.25])
    strain = rng.normal(0, 1, rows) + 0.3 * (channel == "broker")
    age = (19 + rng.gamma(4, np.where(channel == "branch", 5.5, 4.5))).clip(max=80).round()
    income = np.exp(rng.normal(10.3 + 0.01 * age - 0.05 * strain, 0.42)).round(-2)
    amount = (income * rng.beta(4, 11, rows)).round(-2).clip(1_000, 40_000)
    purposes = ["consolidation", "car", "home", "medical", "wedding", "other"]

    def sometimes(values, chance):
        return np.where(rng.random(rows) < chance, values, np.nan)

    return pd.DataFrame(
        {
            "channel": channel,
            "region": rng.choice(["north", "south", "east", "west"], rows, p=[0.3, 0.3, 0.2, 0.2]),
            "term": np.where(rng.random(rows) < 0.15 + amount / 100_000, 60, 36),
            "purpose": rng.choice(purposes, rows, p=[0.38, 0.2, 0.16, 0.08, 0.06, 0.12]),
            "housing": np.where(age + rng.normal(0, 14, rows) > 40, "own", "rent"),
            "age": age,
            "years_employed": ((age - 18) * rng.beta(5, 6, rows)).round(1),
            "income": income,
            "amount": amount,
            "debt_to_income": (0.3 + 0.09 * strain + rng.normal(0, 0.04, rows)).clip(0.01).round(3),
            "utilisation": sometimes(1 / (1 + np.exp(-strain - rng.normal(0, 0.6, rows))), 0.98),
            "enquiries": rng.poisson(np.exp(0.3 * strain)),
            "months_since_arrears": sometimes(rng.integers(1, 84, rows), 0.35),
            "months_at_address": rng.gamma(2, 30, rows).round(),
            "bureau_age": rng.normal(140, 45, rows).clip(3).round(),
        }
    )


def scored(frame):
    points = 600 + 1.1 * frame["age"] - 160 * frame["debt_to_income"].clip(0, 1)
    points += 12 * np.log(frame["income"].fillna(30_000).clip(10_000, 200_000) / 40_000)
    points -= 45 * frame["utilisation"].fillna(0.7).clip(0, 1) + 4 * frame["enquiries"]
    return frame.assign(score=points.round())


@dataclass
class Plant:
    """A cause of one kind, in all rows or in a group, from the month `start` on."""

    kind: str
    variable: str | None
    group: tuple | None
    start: int

    def apply(self, rng, frame):
        inside = np.full(len(frame), True)
        if self.group:
            inside = (frame[self.group[0]] == self.group[1]).to_numpy()
        return getattr(self, self.kind)(rng, frame, inside)

    def _set(self, frame, rows, values):
        return frame.assign(**{self.variable: frame[self.variable].mask(rows, values)})

    def _some(self, rng, inside, share):
        return inside & (rng.random(len(inside)) < share * (2.5 if self.group else 1))

    def missing(self, rng, frame, inside):
        return self._set(frame, self._some(rng, inside, 0.15), np.nan)

    def unit(self, rng, frame, inside):
        factor = {"income": 1 / 12, "amount": 100, "months_at_address": 30}[self.variable]
        return self._set(frame, inside, frame[self.variable] * factor)

    def stuck(self, rng, frame, inside):
        value = {"income": 9_999_999, "bureau_age": 120, "months_at_address": -1}[self.variable]
        return self._set(frame, self._some(rng, inside, 0.1), value)

    def renamed(self, rng, frame, inside):
        old = {"purpose": "car", "housing": "rent"}[self.variable]
        return self._set(frame, inside & (frame[self.variable] == old), f"{old}_2")

    def new(self, rng, frame, inside):
        value = "solar" if self.variable == "purpose" else rng.uniform(45e3, 60e3, len(frame))
        return self._set(frame, self._some(rng, inside, 0.06), value)

    def cut(self, rng, frame, inside):
        column = frame[self.variable]
        gone = {"purpose": "home", "bureau_age": 110, "age": 30}[self.variable]
        return frame[~(inside & (column == gone if self.variable == "purpose" else column < gone))]

    def mix(self, rng, frame, inside):
        """Other applicants come, so whatever goes with the variable moves too."""
        rank = frame[self.variable].rank(pct=True).to_numpy()
        return frame[rng.random(len(frame)) < np.exp(-3 * rank)]

    def shift(self, rng, frame, inside):
        size = {"bureau_age": 30, "months_at_address": 24, "amount": 3_500}[self.variable]
        moved = (frame[self.variable] + size * (1.6 if self.group else 1)).clip(upper=40_000)
        return self._set(frame, inside, moved)

    def volume(self, rng, frame, inside):
        return frame

    def expected(self):
        where = self.group and (self.group[0], str(self.group[1]))
        return self.kind, self.variable, where, label(self.start)


VARIABLES = {
    "missing": ["income", "utilisation", "bureau_age", "housing"],
    "unit": ["income", "amount", "months_at_address"],
    "stuck": ["income", "bureau_age", "months_at_address"],
    "renamed": ["purpose", "housing"],
    "new": ["purpose", "amount"],
    "cut": ["purpose", "bureau_age", "age"],
    "mix": ["age", "debt_to_income"],
    "shift": ["bureau_age", "months_at_address", "amount"],
    "volume": [None],
}
IN_GROUPS = [kind for kind in VARIABLES if kind not in ("mix", "volume")]
CASES = [
    ("nothing", ()),
    *((kind, [(kind, False)]) for kind in VARIABLES),
    *((f"{kind} in a group", [(kind, True)]) for kind in IN_GROUPS),
    ("two at once", None),
]


def label(month):
    return f"2026-{month + 1:02}"


def plants_for(rng, kinds):
    if kinds is None:
        two = rng.choice([kind for kind in VARIABLES if kind != "volume"], 2, replace=False)
        kinds = [(str(kind), kind in IN_GROUPS and rng.random() < 0.4) for kind in two]
    while True:
        plants = [
            Plant(
                kind,
                VARIABLES[kind][rng.integers(len(VARIABLES[kind]))],
                GROUPS[rng.integers(len(GROUPS))] if in_group else None,
                int(rng.integers(BASELINE_MONTHS + 1, MONTHS)),
            )
            for kind, in_group in kinds
        ]
        if len({plant.variable for plant in plants}) == len(plants):
            return plants


def months(rng, rows, plants, draw=applicants):
    frames = []
    for month in range(MONTHS):
        active = [plant for plant in plants if month >= plant.start]
        frame = draw(rng, rows * (6 if {"mix", "cut"} & {p.kind for p in active} else 1))
        for plant in active:
            frame = plant.apply(rng, frame)
        size = rows // 3 if any(plant.kind == "volume" for plant in active) else rows
        frames.append(frame.head(size).assign(month=label(month)))
    return pd.concat(frames, ignore_index=True)


def found_in(report):
    return Counter(
        (f["kind"], f["variable"], f["where"] and tuple(f["where"].values()), f["since"])
        for f in report.findings
    )


def trial(seed, kinds, rows=None):
    """What was planted, and what the report found."""
    rng = np.random.default_rng(seed)
    plants = plants_for(rng, kinds)
    frame = scored(months(rng, rows or SIZES[seed % len(SIZES)], plants))
    baseline = f"{label(0)}:{label(BASELINE_MONTHS - 1)}"
    report = psi_xl.report(frame, period="month", baseline=baseline, score="score", values="none")
    return Counter(plant.expected() for plant in plants), found_in(report)


def main(runs=100, first_seed=0):
    print("| Planted | Exactly right, in 100 |\n|---|---|")
    for number, (name, kinds) in enumerate(CASES):
        seeds = range(first_seed + number * runs, first_seed + (number + 1) * runs)
        results = {seed: trial(seed, kinds) for seed in seeds}
        for seed, (planted, found) in results.items():
            if planted != found:
                print(seed, *planted, "gave", *found, file=sys.stderr)
        right = sum(planted == found for planted, found in results.values())
        print(f"| {name.capitalize()} | {100 * right / runs:.0f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
