"""Time every open route on shapes drawn at random, and print what the chosen one loses.

python asv_benchmarks/routes.py [COUNT] [SEED]
"""

import sys
import timeit
from unittest import mock

import numpy as np
from benchmarks.cases import spectra

from plsframe import PLS, cross_validate
from plsframe.engine import costs
from plsframe.engine.dense import Dense
from plsframe.engine.folds import Folds


def draw(random):
    """n, p, q, A, the folds (0 for a plain fit) and the memory order."""
    while True:
        n, p = (int(10 ** random.uniform(*span)) for span in ((1.7, 5.5), (0.8, 3.5)))
        q, A = int(random.choice([1, 1, 1, 3, 10, 40])), min(int(random.integers(2, 26)), p)
        K = min(int(random.choice([0, 0, 0, 5, 10, 10, 40, n])), n)
        if n * p < 3e7 and n * q * A < 2e7 and K * n * (p + 20) * (A + q) < 6e9:
            return n, p, q, A, K, str(random.choice(["C", "C", "F"]))


def race(n, p, q, A, K, order):
    """The chosen route, and the seconds that each open one takes."""
    X, Y = spectra(n, p, q)
    X, fold = np.asarray(X, order=order), np.random.default_rng(0).permutation(n) % max(K, 1)
    job = Dense(X), q, A, Folds(fold, K) if K else None
    timer = timeit.Timer(lambda: cross_validate(PLS(A), X, Y, cv=fold) if K else PLS(A).fit(X, Y))
    seconds = dict.fromkeys(costs.costs(*job), np.inf)
    for route in [*seconds] * 2 if len(seconds) > 1 else ():
        with mock.patch.object(costs, "choose", lambda *_, route=route: route):
            once = timer.timeit(1)
            seconds[route] = min(seconds[route], once, *timer.repeat(min(int(0.1 / once), 30), 1))
    return costs.choose(*job), seconds


def main(count=100, seed=0):
    random, losses = np.random.default_rng(seed), []
    while len(losses) < count:
        shape = draw(random)
        chosen, seconds = race(*shape)
        if len(seconds) > 1:
            losses.append(seconds[chosen] / min(seconds.values()) - 1)
            times = ", ".join(f"{route.name} {1e3 * s:.3g} ms" for route, s in seconds.items())
            print(f"{shape}: {times}; {chosen.name} loses {losses[-1]:.0%}", flush=True)
    over = sum(loss > 0.25 for loss in losses)
    print(f"Mean loss {np.mean(losses):.1%}, worst {max(losses):.0%}, {over} of {count} over 25%.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
