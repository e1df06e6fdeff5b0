"""Selectors: from cross-validation, the number of components."""
