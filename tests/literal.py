"""The methods as their papers write them, slowly, and data to try them on."""

import mpmath
import numpy as np

SOLVERS = ["eigen", "nipals", "steepest-descent", "simpls"]


def close(actual, expected, tolerance=1e-9):
    """Equal to within a share of the largest expected value."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.nanmax(abs(expected)))


def sample(n, p, q, seed=0):
    """Correlated predictors of unequal sizes and offsets, and noisy responses."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 4)) @ random.normal(size=(4, p)) + random.normal(size=(n, p))
    Y = X @ random.normal(size=(p, q)) + random.normal(size=(n, q))
    return X * random.uniform(0.5, 5, p) + random.normal(0, 9, p), Y * random.uniform(1, 9, q) + 3


def standardised(M):
    return (M - M.mean(axis=0)) / M.std(axis=0, ddof=1)


def leading(S):
    w = np.linalg.svd(S, full_matrices=False).U[:, 0]
    return w * np.sign(w[abs(w).argmax()])


def eigenvector_form(E, F, A, deflate_y=True):
    """W, T, P and C, one component a column, of centred E and F."""
    found = []
    for _ in range(A):
        w = leading(E.T @ F)
        t = E @ w
        p, c = E.T @ t / (t @ t), F.T @ t / (t @ t)
        E, F = E - np.outer(t, p), F - np.outer(t, c) * deflate_y
        found.append((w, t, p, c))
    return [np.array(part).T for part in zip(*found, strict=True)]


def simpls(E, F, A):
    """Coefficients (p, q) of centred E and F."""
    S0, R = E.T @ F, np.empty((E.shape[1], 0))
    for _ in range(A):
        P = E.T @ E @ R
        R = np.column_stack([R, leading(S0 - P @ np.linalg.lstsq(P, S0)[0])])
    return R @ np.linalg.lstsq(E @ R, F)[0]


def predict(X, Y, new, A, scale=True, center=True):
    """Predictions (A + 1, m, q) of a plain fit to X and Y."""
    x_power, y_power = {True: (1, 1), "x": (1, 0), "pareto": (0.5, 0), False: (0, 0)}[scale]
    x_scale, y_scale = X.std(axis=0, ddof=1) ** x_power, Y.std(axis=0, ddof=1) ** y_power
    x_mean, y_mean = X.mean(axis=0) * center, Y.mean(axis=0) * center
    W, _, P, C = eigenvector_form((X - x_mean) / x_scale, (Y - y_mean) / y_scale, A)
    T = (new - x_mean) / x_scale @ W @ np.linalg.inv(P.T @ W)
    return np.array([T[:, :a] @ C[:, :a].T * y_scale + y_mean for a in range(A + 1)])


def precise(X, Y, A, simpls=False):
    """Coefficients (q, p) of the centred, unscaled fit, in 60-digit arithmetic."""
    with mpmath.workdps(60):
        E, F = (np.vectorize(mpmath.mpf)(M) for M in (X, Y))
        E, F = E - E.sum(axis=0) / len(E), F - F.sum(axis=0) / len(F)
        G, S, found, basis, B = E.T @ E, E.T @ F, [], [], 0
        S0 = S
        for _ in range(A):
            c = mpmath.eigsy(mpmath.matrix((S.T @ S).tolist()))[1][:, F.shape[1] - 1]
            r = w = S @ np.array(list(c))
            for earlier, p in found:
                r = r - earlier * (p @ w)
            u = G @ r
            found.append((r, u / (r @ u)))
            B = B + np.outer(S0.T @ r / (r @ u), r)
            if simpls:
                for v in basis:
                    u = u - v * (v @ u)
                basis.append(u / mpmath.sqrt(u @ u))
                S = S - np.outer(basis[-1], basis[-1] @ S)
            else:
                S = S - np.outer(u, S0.T @ r / (r @ u))
        return B.astype(float)
