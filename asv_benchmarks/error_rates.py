"""Coverage and false alarms at the 95% level, over 100 random splits of real data.

    python asv_benchmarks/error_rates.py [FILE:RESPONSE ...]

Two thirds of the rows train. The meat data is always used; give other files to add them.
"""

import sys
from pathlib import Path

import numpy as np

from plsframe import PLS
from plsframe.files import Roles, read_table, select

MEAT = Path(__file__).parents[1] / "examples" / "meat.csv"

print(
    "| Data | Components | Coverage | Q alarms | T2 alarms | Flagged |\n|---|--:|--:|--:|--:|--:|"
)
for argument in [f"{MEAT}:fat", *sys.argv[1:]]:
    path, response = argument.rsplit(":", 1)
    data = select(read_table(path), Roles(response))
    rows = np.sort(np.unique(data.X, axis=0, return_index=True)[1])  # a twin would flatter
    X = data.X[rows]
    y = (data.Y[:, 0] if data.labels is None else data.labels == data.labels[0])[rows]
    for count in (2, 6, 10, 15):
        random, rates = np.random.default_rng(0), []
        for _ in range(100):
            train, test = np.split(random.permutation(len(y)), [len(y) * 2 // 3])
            model = PLS(count, cv="auto", scale=not data.spectrum).fit(X[train], y[train])
            (lower, upper), seen = model.predict_interval(X[test]), model.diagnose(X[test])
            covered = (lower <= y[test]) & (y[test] <= upper)
            alarms = seen.q > seen.q_limit, seen.t2 > seen.t2_limit, seen.flagged
            rates.append(np.mean([covered, *alarms], axis=1))
        cells = " | ".join(f"{rate:.1%}" for rate in np.mean(rates, axis=0))
        print(f"| {Path(path).stem} | {count} | {cells} |")
