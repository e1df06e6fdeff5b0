"""The data that the checks run on, and the ways in which they fail."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np

from plsframe.protocols import Array

TOLERANCE = 1e-6  # of the largest expected value; far above rounding, far below a mistake


class NotApplicable(Exception):
    """The check is about something that this plugin does not offer or claim."""


def regression(q: int, n: int = 24, p: int = 40, seed: int = 0) -> tuple[Array, Array]:
    """Positive X, like a spectrum in having few factors, and a Y that follows them closely."""
    random = np.random.default_rng(seed)
    T = random.normal(size=(n, 4)) * [8, 4, 2, 1]
    X = 200 + T @ random.normal(size=(4, p)) + random.normal(size=(n, p))
    return X, T @ random.normal(size=(4, q)) + random.normal(size=(n, q))


def cross_products() -> list[Array]:
    """S with one response, several, and more responses than predictors."""
    random = np.random.default_rng(0)
    return [random.normal(size=shape) for shape in ((1, 40), (3, 40), (3, 40), (6, 4), (2, 1))]


def require(condition: object, problem: str) -> None:
    """Unlike `assert`, this survives ``python -O``."""
    if not condition:
        raise AssertionError(problem)


def require_close(found: Any, expected: Any, problem: str) -> None:
    shapes = np.shape(found), np.shape(expected)
    require(shapes[0] == shapes[1], f"{problem}: shape {shapes[0]}, not {shapes[1]}")
    size = np.max(np.abs(expected), initial=0) or 1
    gap = np.max(np.abs(np.subtract(found, expected)), initial=0) / size
    require(gap <= TOLERANCE, f"{problem}, by {gap:.2g} of the largest value")


def require_array(found: Any, shape: tuple[int, ...], what: str) -> None:
    require(np.shape(found) == shape, f"{what} has shape {np.shape(found)}, not {shape}")
    require(np.isrealobj(found), f"{what} is complex")
    require(np.isfinite(found).all(), f"{what} holds NaN or infinity")


def require_repeatable(calls: Sequence[Callable[[], Any]], what: str) -> None:
    """Each call is made again after the others, which shows state that is kept between them."""
    first = [deepcopy(call()) for call in calls]
    for _ in range(3):
        for call, expected in zip(calls, first, strict=True):
            require_close(call(), expected, f"the same input gave {what} that differed")


@contextmanager
def unchanged(**arrays: Array) -> Iterator[None]:
    before = deepcopy(arrays)
    yield
    for name, array in arrays.items():
        require(np.array_equal(array, before[name], equal_nan=True), f"it wrote to {name}")


@contextmanager
def given(case: str) -> Iterator[None]:
    """Name the case in whatever goes wrong with it."""
    try:
        yield
    except Exception as error:
        error.add_note(f"given {case}")
        raise
