"""The methods that ship with plsframe. They use its public API alone, as any plugin does.

Each hook imports its own methods, so that predicting never loads Numba.
"""

from typing import Any

import plsframe


@plsframe.hookimpl
def plsframe_solvers() -> dict[str, Any]:
    from .solvers import eigen, nipals, nipals_missing, pcr, sparse, steepest_descent

    return {
        "eigen": eigen.Eigen,
        "simpls": eigen.Simpls,
        "nipals": nipals.Nipals,
        "steepest-descent": steepest_descent.SteepestDescent,
        "sparse": sparse.Sparse,
        "nipals-missing": nipals_missing.NipalsMissing,
        "pcr": pcr.PCR,
    }


@plsframe.hookimpl
def plsframe_deflations() -> dict[str, Any]:
    from .deflations import canonical, regression, simpls

    return {
        "regression": regression.Regression,
        "x-only": regression.XOnly,
        "simpls": simpls.Simpls,
        "canonical": canonical.Canonical,
    }


@plsframe.hookimpl
def plsframe_selectors() -> dict[str, Any]:
    from .selectors import cross_validity, minimum, one_sigma, randomization, residual

    return {
        "one-sigma": one_sigma.OneSigma,
        "minimum": minimum.Minimum,
        "cross-validity": cross_validity.CrossValidity,
        "simca": cross_validity.Simca,
        "randomization": randomization.Randomization,
        "residual": residual.Residual,
    }


@plsframe.hookimpl
def plsframe_preprocessors() -> dict[str, Any]:
    from .preprocessors import detrend, logarithms, msc, normalise, savgol, snv

    return {
        "snv": snv.SNV,
        "msc": msc.MSC,
        "savgol": savgol.SavitzkyGolay,
        "detrend": detrend.Detrend,
        "normalise": normalise.Normalise,
        "normalize": normalise.Normalise,
        "log": logarithms.Log,
        "absorbance": logarithms.Absorbance,
    }
