"""What the peers do, run in their own environment. Each task writes its figures as JSON."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from measuring import call_time, samples

# A baseline of one month is the least favourable to psi-xl.
BASELINE_END = "2024-01"


def toad_psi(actual, expected):
    import toad

    combiner = toad.transform.Combiner()
    combiner.fit(expected, method="quantile", n_bins=10)
    return toad.metrics.PSI(combiner.transform(actual), combiner.transform(expected))


def feature_engine_psi(actual, expected):
    import pandas as pd
    from feature_engine.selection import DropHighPSIFeatures

    frame = pd.DataFrame({"x": np.concatenate([expected, actual])})
    return DropHighPSIFeatures(split_frac=0.5, bins=10, threshold=9).fit(frame).psi_values_["x"]


def numpy_psi(actual, expected):
    edges = [-np.inf, *np.percentile(expected, range(10, 100, 10)), np.inf]
    a, e = (np.histogram(sample, edges)[0] / len(sample) for sample in (actual, expected))
    return ((a - e) * np.log(a / e)).sum()


def two_samples(rows):
    pair = samples(int(rows))
    peers = {"toad": toad_psi, "feature-engine": feature_engine_psi, "numpy recipe": numpy_psi}
    return {
        name: (float(peer(*pair)), call_time(lambda peer=peer: peer(*pair)))
        for name, peer in peers.items()
    }


def toad_report(path):
    """Numbers only, and no workbook."""
    import pandas as pd
    import toad

    frame = pd.read_csv(path)
    numbers, in_baseline = frame.select_dtypes("number"), frame["month"] <= BASELINE_END
    combiner = toad.transform.Combiner()
    combiner.fit(numbers[in_baseline], method="quantile", n_bins=10)
    binned = combiner.transform(numbers)
    baseline = binned[in_baseline]
    months = binned[~in_baseline].groupby(frame["month"])
    return {month: toad.metrics.PSI(rows, baseline).to_dict() for month, rows in months}


def mars_report(path):
    import polars as pl
    from mars.analysis import MarsBinEvaluator

    frame, in_baseline = pl.read_csv(path), pl.col("month") <= BASELINE_END
    evaluator = MarsBinEvaluator(binner_params={"method": "quantile", "n_bins": 10})
    report = evaluator.evaluate(
        frame.filter(~in_baseline),
        features=frame.columns[1:],
        group_col="month",
        benchmark_df=frame.filter(in_baseline),
    ).report
    report.write_excel(str(Path(path).with_name("mars.xlsx")))
    trend = report.trend_tables["psi"]
    return {
        month: dict(zip(trend["feature"], trend[month], strict=True))
        for month in trend.columns[2:-1]
    }


def polars_report(path):
    """A script tuned for this file: numbers only, with no checks and no rule for ties."""
    import polars as pl

    frame = pl.read_csv(path)
    months = sorted(frame["month"].unique())
    month = frame["month"].cast(pl.Enum(months)).to_physical().to_numpy().astype(np.intp)
    found = {name: {} for name in months[1:]}
    for column in frame.drop("month"):
        if column.dtype == pl.String:
            bins = column.cast(pl.Categorical).to_physical().to_numpy()
        else:
            values, bins = column.to_numpy(), np.zeros(len(column), np.uint8)
            for edge in np.quantile(values[month == 0], np.arange(1, 10) / 10):
                bins += values > edge
        width = int(bins.max()) + 1
        counts = np.bincount(month * width + bins, minlength=len(months) * width).reshape(-1, width)
        e, *shares = np.maximum(counts / counts.sum(axis=1, keepdims=True), 1e-4)
        for name, a in zip(found, shares, strict=True):
            found[name][column.name] = ((a - e) * np.log(a / e)).sum()
    return found


def write_values(path):
    import pandas as pd

    frame, target = pd.read_csv(path).drop(columns="month"), Path(path).with_name("pandas.xlsx")
    return call_time(lambda: frame.to_excel(target, index=False, engine="xlsxwriter"), 3)


def read_workbook(path):
    import pandas as pd

    return call_time(lambda: pd.read_excel(path), 3)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    task, argument, output = sys.argv[1:]
    Path(output).write_text(json.dumps(globals()[task](argument)))
