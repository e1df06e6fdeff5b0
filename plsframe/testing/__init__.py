"""The conformance kit: what every plugin must do, the built-in ones included.

In a test, ``assert_conforms("solver", "soft:eta=0.3")``. Nothing here needs pytest.
"""

from plsframe.testing.kit import Conformance, Outcome, assert_conforms, check
from plsframe.testing.speed import Timing, time_against_builtin

__all__ = [
    "Conformance",
    "Outcome",
    "Timing",
    "assert_conforms",
    "check",
    "time_against_builtin",
]
