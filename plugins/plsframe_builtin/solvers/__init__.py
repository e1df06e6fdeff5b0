"""Solvers: from the cross-product S = Y'X, (q, p), the next weight vector w, (p,)."""
