"""Deflations: from the fits so far, the cross-product S that the solver sees next."""
