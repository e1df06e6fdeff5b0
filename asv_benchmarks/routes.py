"""Time every open route on shapes drawn at random, and print what the chosen one loses.

python asv_benchmarks/routes.py [COUNT] [SEED]
"""

import sys
import timeit
from unittest import mock

import numpy as np
from benchmarks.cases import draw, spectra

from plsframe import PLS, cross_validate
from plsframe.engine import costs
from plsframe.engine.dense import Dense
from plsframe.engine.folds import Folds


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
