// Calls every cell function as xlwings Lite would. The arguments are the wheels to load.
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
await pyodide.loadPackage(process.argv.slice(2));
const column = (values) => values.map((value) => [value]);
const upTo100 = Array.from({ length: 100 }, (_, n) => n + 1);
pyodide.globals.set("actual", column([...upTo100, ...Array(100).fill(500), null]));
pyodide.globals.set("expected", column(upTo100));
pyodide.runPython(`
from importlib import metadata
import xlwings

(point,) = metadata.entry_points(group="xlwings_lite")
udfs, a, e = point.load(), actual.to_py(), expected.to_py()
bad, counts = [[float(n > 50)] for (n,) in e], ([[60], [40]], [[50], [50]])
calls = {
    "PSI": ((a, e), 1.0790528728),
    "PSI_BINS": ((a, e), 1.0790528728),
    "PSI_WHY": ((a, e), "No problem"),
    "PSI_EDGES": ((e,), 90.1),
    "PSI_COUNTS": (counts, 0.0405465108),
    "PSI_STATUS": ((0.3,), "act"),
    "PSI_CRITICAL": ((100, 100), 0.3383795521),
    "PSI_PVALUE": ((0.3383795521, 100, 100), 0.05),
    "PSI_TREND": ((e, [["2024-01"]] * 100, e), "stable"),
    "CSI": (([["x"], *e], [["x"], *e]), "stable"),
    "PSI_POINTS": ((*counts, [[10], [0]]), 1),
    "KS_STAT": ((e, bad), 1),
    "AUC": ((e, bad), 1),
    "TGI": ((0.25, 0.1), 250),
    "LIFT": ((0.06, 0.02), 3),
    "RFM": ((e, e, e), 5),
}
assert sorted(calls) == udfs.__all__
for name, (given, right) in calls.items():
    found = getattr(udfs, name)(*given)
    last_row = found[-1] if isinstance(found, list) else [found]
    if isinstance(right, str):
        assert any(str(cell).startswith(right) for cell in last_row), (name, found)
    else:
        assert abs(last_row[-1] - right) < 1e-8, (name, found)
assert udfs.PSI([["word"]], e) == "#VALUE!"
print(len(calls), "cell functions are right in Pyodide")
`);
