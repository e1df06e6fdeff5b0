"""Resampling: cross-validation, permutation tests and the bootstrap."""
