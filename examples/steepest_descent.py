"""Repeat the experiment of Rodriguez (2012) with the steepest-descent solver.

Nine predictors, of which the last four are combinations of the first five. Fifty rows train and
fifty validate. The paper's data are unpublished, so it is the shape that can be reproduced: the
error falls until the fifth component, and does not change at all from there to the ninth.

    python examples/steepest_descent.py [--noise SD] [--plot FILE.png]
"""

import argparse

import numpy as np

from plsframe import PLS

parser = argparse.ArgumentParser(description="The steepest-descent paper's experiment.")
parser.add_argument("--noise", type=float, default=0.0, help="the standard deviation of e")
parser.add_argument("--plot", metavar="FILE", help="draw predicted against observed")
options = parser.parse_args()

random = np.random.default_rng(0)
independent = random.normal(size=(100, 5)) * [90, 60, 30, 20, 10]
X = np.column_stack([independent, independent @ random.uniform(-2, 2, (5, 4))])
y = X @ [5, 1, 7, 2, 0.5, 3, 1, 0.7, 3] + options.noise * random.normal(size=100)

print(f"{'components':>10} {'SSE':>10} {'PSSE':>10} {'R':>7}")
for count in range(1, 10):
    model = PLS(count, solver="steepest-descent", scale=False).fit(X[:50], y[:50])
    predicted = model.predict(X[50:])
    sse, r = ((predicted - y[50:]) ** 2).sum(), np.corrcoef(predicted, y[50:])[0, 1]
    print(f"{count:10} {sse:10.3g} {sse / 50:10.3g} {r:7.4f}")

if options.plot:
    from matplotlib.figure import Figure

    ax = Figure().subplots()
    ax.scatter(y[50:], predicted)
    ax.set(xlabel="observed", ylabel="predicted")
    ax.figure.savefig(options.plot)
