"""Preprocessors: transformations of each row of X."""
