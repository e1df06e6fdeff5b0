"""Threads that share one kernel again and again, without going back to Python in between.

Waking a thread takes as long as a pass over a megabyte. So helpers stay in the kernel, and watch
a board on which the caller posts their shares. It does any share that is not taken in time. A
share is always the same lines, so the result does not depend on who does it.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types

from plsframe.compiling import inline, intrinsic
from plsframe.engine import threads
from plsframe.protocols import Array

# The board has a row for each share, wide enough to have its cache lines to itself.
_STATE, LO, HI, ORDER, _WIDTH = 0, 1, 2, 3, 16
_IDLE, _POSTED, _TAKEN, _DISMISSED = range(4)  # the last is the caller's state alone
_PATIENCE = 1000  # times that a helper offers its core to others before it leaves: under 1 ms

if sys.platform == "win32":
    _offer = ctypes.windll.kernel32.SwitchToThread
else:
    _offer = ctypes.CDLL(None).sched_yield
add_symbol("plsframe_yield", ctypes.cast(_offer, ctypes.c_void_p).value)
_yield = types.ExternalFunction("plsframe_yield", types.intc())


def crew(
    kernel: Callable[[Array, int, int], None], count: int, lines: int
) -> Callable[[int], None]:
    """A function that has `count` threads carry out an order, each on its share of the lines.

    ``kernel(board, me, order)`` must work on each share that `next_share` gives it.
    """
    board, absent = np.zeros((count, _WIDTH), np.int64), list(range(1, count))
    for share in range(count):
        board[share, HI] = lines * (share + 1) // count
    if count == 1:
        return partial(kernel, board, 0)
    board[1:, LO] = board[:-1, HI]

    def serve(me: int) -> None:
        try:
            kernel(board, me, 0)
        finally:
            absent.append(me)

    def dismiss() -> None:
        board[0, _STATE] = _DISMISSED

    def lead(order: int) -> None:
        if absent:
            board[0, _STATE] = _IDLE
            threads.lend([partial(serve, absent.pop()) for _ in range(len(absent))], dismiss)
        kernel(board, 0, order)

    return lead


def _state(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    board = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(board.data, [builder.mul(arguments[1], arguments[1].type(_WIDTH))])


@intrinsic
def _read(_: Any, board: Any, share: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_state(context, builder, signature, arguments), "seq_cst", 8)

    return types.int64(board, types.intp), generate


@intrinsic
def _change(_: Any, board: Any, share: Any, old: Any, new: Any) -> Any:
    """Atomically, if the state is still the old one. Says whether it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        state = _state(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(state, *arguments[2:], "seq_cst"), 1)

    return types.boolean(board, types.intp, types.int64, types.int64), generate


@inline
def next_share(board: Array, me: int, order: int, done: int) -> int:
    """The share to work on after `done`, which is -1 at first. Gives -1 when it is time to go.

    The caller, `me` 0, goes only once every share is finished.
    """
    if me > 0:
        if done >= 0:
            _change(board, me, _TAKEN, _IDLE)
        for _ in range(_PATIENCE):
            if _read(board, me) == _POSTED and _change(board, me, _POSTED, _TAKEN):
                return me
            if _read(board, 0) == _DISMISSED:
                break
            _yield()
        return -1
    if done < 0:
        board[0, ORDER] = order
        for share in range(1, len(board)):
            board[share, ORDER] = order
            _change(board, share, _IDLE, _POSTED)
        return 0
    for share in range(done + 1, len(board)):
        if _change(board, share, _POSTED, _IDLE):
            return share
    for share in range(1, len(board)):
        while _read(board, share) != _IDLE:
            _yield()
    return -1
