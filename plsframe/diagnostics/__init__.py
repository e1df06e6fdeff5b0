"""What a fit says about variables and samples. NumPy only."""
