"""Offers the two solvers to plsframe."""

import plsframe


@plsframe.hookimpl
def plsframe_solvers() -> dict[str, type]:
    # Imported here, so that commands which need no solver never load Numba.
    from .jitted import JittedCutoff
    from .plain import Cutoff

    return {"cutoff": Cutoff, "cutoff-jit": JittedCutoff}
