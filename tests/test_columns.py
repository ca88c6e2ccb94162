"""Which columns are monitored when the user names none."""

import json

import ibis
import numpy as np
import pandas as pd
import pytest
from books import Cells, all_text

import psi_xl

ROWS = 1200
RNG = np.random.default_rng(0)


def distinct(low, high):
    return low + RNG.choice(high - low, ROWS, replace=False)


def repeated(values, count=150):
    """The same customers come back every month."""
    return RNG.choice(np.array(values[:count]), ROWS)


NAMES = ["".join(RNG.choice(list("bdgklmnprstaeiou"), 9)).title() for _ in range(ROWS)]
PRIVATE = {
    "customer_id": distinct(100_000, 900_000),
    "CustID": repeated(distinct(100_000, 900_000)),
    "loan_no": [f"L{number}" for number in distinct(100_000, 900_000)],
    "c1": np.arange(700_001, 700_001 + ROWS),
    "c2": distinct(13_000_000_000, 19_000_000_000),
    "c3": distinct(4_000_000_000_000_000, 4_900_000_000_000_000),
    "c4": [f"1101011990{number}X" for number in distinct(1_000_000, 9_000_000)],
    "c5": NAMES,
    "c6": repeated([f"{name}@example.com" for name in NAMES], 30),
    "c8": repeated(distinct(13_000_000_000, 19_000_000_000)),
    "phone": repeated(distinct(5_000_000, 9_000_000)),
    "手机号": distinct(13_000_000_000, 19_000_000_000).astype(float),
    "姓名": repeated(NAMES, 20),
    "last_name": repeated(NAMES, 40),
    **{name: distinct(1_000_000, 9_000_000) for name in ("CUSTNO", "loan#", "Kundennummer", "cpf")},
    **{name: repeated(NAMES, 40) for name in ("Kunde", "Nachname", "nombre_cliente", "氏名")},
    "SSN": distinct(1_000_000, 900_000_000),
    "acctnum": distinct(1, 9_000_000),
    "born": [f"{day:%Y-%m-%d}" for day in pd.to_datetime(distinct(1, 9000), unit="D")],
    "opened": [int(f"{day:%Y%m%d}") for day in pd.to_datetime(distinct(1, 9000), unit="D")],
}
MEASURED = {
    "x1": RNG.lognormal(10, 1, ROWS),
    "x2": RNG.lognormal(12, 1, ROWS).astype(int),
    "x3": RNG.integers(300, 851, ROWS),
    "x4": RNG.integers(100, 999, ROWS) * 100_000,
    "score": distinct(0, ROWS),
    "loan_amount": distinct(10_000_000, 90_000_000),
    "贷款金额": distinct(10_000, 12_000),
    "number_of_cards": RNG.poisson(3, ROWS),
    "branch_id": RNG.integers(1, 9, ROWS),
    "telephone": RNG.choice(["yes", "none"], ROWS),
    "product_name": RNG.choice(list("ABCDEFG"), ROWS),
    "months_at_address": RNG.integers(0, 400, ROWS),
    "years_at_address": RNG.choice([f"{n} years" for n in range(20)], ROWS),
    "time_at_current_address": RNG.choice(list("ABCDEF"), ROWS),
    "customer": RNG.choice(["new", "repeat", "staff", "premier", "student"], ROWS),
    "paid_to_date": RNG.integers(2000, 9000, ROWS),
    "days_since_open_date": RNG.integers(2000, 4000, ROWS),
    "period": RNG.choice([12, 24, 36], ROWS),
    "txn_num": RNG.integers(0, 400, ROWS),
    "mortgage": RNG.normal(35e6, 5e6, ROWS).astype(int),
    "LOAN": RNG.lognormal(12.6, 0.25, ROWS).astype(int),
    "product_no": RNG.choice(distinct(100_000, 900_000)[:12], ROWS),
    "贷款本金": RNG.integers(1_000_000, 5_000_000, ROWS),
    "x5": RNG.integers(100_000, 500_000, ROWS),
    "x6": RNG.normal(3.5e6, 5e5, ROWS).clip(max=4.17e6).astype(int),
    "DAYS_ID_PUBLISH": -RNG.integers(1000, 7000, ROWS),
    "app_num_30d": RNG.integers(0, 90, ROWS),
    "id_score": RNG.integers(300, 900, ROWS),
    "CREDITLIMIT": RNG.integers(10_000_000, 90_000_000, ROWS),
    "近一年月均话费": RNG.lognormal(8, 1, ROWS),
    "手机品牌": RNG.choice([f"品牌{n}" for n in range(40)], ROWS),
    "type_of_address": RNG.choice(list("ABCDEF"), ROWS),
    "index": RNG.random(ROWS),
    "state": RNG.choice([f"S{n}" for n in range(52)], ROWS),
    "dealer": RNG.choice([f"D{n}" for n in range(120)], ROWS),
    "dealer_id": RNG.integers(100, 220, ROWS),
    "purchases_card": RNG.integers(0, 90_000, ROWS),
    "max_dpd_account": RNG.integers(0, 9_000, ROWS),
    "plafond": RNG.integers(10_000_000, 90_000_000, ROWS),
    "app_version": RNG.choice(["5.2.10", "5.2.11", "5.3.10", "6.1.12"], ROWS),
    "visits_last_month": RNG.integers(1, 9, ROWS),
    "band": RNG.choice(["100000-199999", "200000-299999", "300000-399999"], ROWS),
}
FRAME = pd.DataFrame({"month": np.repeat(["2024-01", "2024-02"], ROWS // 2), **PRIVATE, **MEASURED})


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_identifiers_are_left_out_and_listed_and_measures_are_not(suffix, tmp_path):
    path = tmp_path / f"loans.{suffix}"
    getattr(FRAME, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    report = psi_xl.report(path, period="month", baseline="2024-01")
    assert set(report.results["variable"]) == set(MEASURED)
    assert set(report.to_dict()["left_out"]) == {"month", *PRIVATE}
    written = all_text(report.save(tmp_path / "book.xlsx")) + json.dumps(report.to_dict())
    for name in ("loan_no", "c2", "c3", "c4", "c5", "c6", "c8", "姓名", "born"):
        assert name in written
        assert not [value for value in FRAME[name][::20] if str(value) in written]


def test_a_named_column_is_monitored_whatever_it_looks_like():
    report = psi_xl.report(FRAME, period="month", baseline="2024-01", columns="c1")
    assert report.results["variable"].tolist() == ["c1"]


def test_what_one_row_alone_holds_is_not_named(tmp_path):
    before = pd.DataFrame({"job": [f"job {n % 55}" for n in range(550)] + ["only one baker"]})
    after = pd.DataFrame({"job": ["job 1"] * 100 + ["only one pilot"] + ["nurse"] * 20})
    written = all_text(psi_xl.report(after, baseline=before).save(tmp_path / "book.xlsx"))
    assert "nurse" in written
    assert "only one" not in written


@pytest.mark.parametrize("in_a_database", [False, True])
@pytest.mark.parametrize("months", [2, 12])
def test_customers_who_come_back_in_every_snapshot_stay_out(months, in_a_database, tmp_path):
    private = {
        "a": NAMES[:150],
        "b": ["none"] * 110 + NAMES[150:190],
        "guarantor": ["none"] * 142 + NAMES[190:198],
        "c": distinct(1_000_000, 9_000_000)[:150],
        "account": distinct(10_000, 90_000)[:150],
        "cust_no": distinct(100, 900 + ROWS)[:150],
        "obligor_name": NAMES[200:210] * 15,
        "d": [*NAMES[300:390], *NAMES[300:360]],
        "cif": distinct(1_000, 90_000_000)[:150],
    }
    customers = pd.DataFrame({**private, "state": MEASURED["state"][:150]})
    labels = pd.period_range("2023-01", periods=months + 1, freq="M").astype(str)
    frame = pd.concat([customers.assign(month=label) for label in labels], ignore_index=True)
    data = ibis.memtable(frame) if in_a_database else frame
    report = psi_xl.report(data, period="month", baseline=f"{labels[0]}:{labels[-2]}")
    assert {"cust_no", "obligor_name", "cif"} <= report.to_dict()["left_out"].keys()
    assert "state" in set(report.results["variable"])
    written = all_text(report.save(tmp_path / "book.xlsx"))
    assert not [name for name in NAMES if name in written]


def test_levels_that_seldom_meet_in_a_short_period_are_no_customers():
    days = pd.date_range("2023-01-01", periods=400).repeat(3)
    frame = pd.DataFrame({"day": days, "state": MEASURED["state"]})
    report = psi_xl.report(frame, period="day", baseline="2023", every="day")
    assert set(report.results["variable"]) == {"state"}


def test_what_a_guess_left_out_is_named_on_the_summary(tmp_path):
    report = psi_xl.report(
        FRAME[["month", "x1", "loan_no", "姓名"]], period="month", baseline="2024-01"
    )
    said = (
        "Not monitored: loan_no (looks like an identifier); 姓名 (looks like names or addresses)."
    )
    assert said in Cells(report.save(tmp_path / "book.xlsx")).text("Summary")


@pytest.mark.parametrize(
    "name",
    [
        "违约",
        "是否逾期",
        "Churn",
        "Exited",
        "fraud_reported",
        "is_bad_12m",
        "SeriousDlqin2yrs",
        "default.payment.next.month",
    ],
)
def test_a_likely_outcome_is_pointed_out(name, tmp_path):
    frame = FRAME[["month", "x1"]].assign(
        **{name: RNG.integers(0, 2, ROWS), "default_rate": 0.5, "m": 1}
    )
    notices = psi_xl.report(frame, period="month", baseline="2024-01").notices
    assert [line.split(" looks like")[0] for line in notices] == [name]
    text = psi_xl.init(frame, tmp_path / "monitor.toml").read_text("utf-8")
    assert f'"{name}" looks like an outcome' in text
