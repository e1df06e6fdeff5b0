"""The jitted steps of the component loop, each over a batch of B fits.

Centring and scaling are written here alone: operators work on raw values minus a shift.
Facts about the d = p + q columns lie in one array (FACTS, B, d), and W, R and P in another,
because every further argument costs a small fit a microsecond.
"""

import numpy as np

from plsframe.compiling import inline, jit
from plsframe.engine.products import add_earlier, dot_lines, four
from plsframe.engine.tiles import store
from plsframe.protocols import Array

CENTRE = 0  # the mean, or 0 for a fit through the origin
SCALE = 1  # the divisor
GAIN = 2  # 1 / SCALE, or 0 to drop a constant column
OFFSET = 3  # CENTRE minus the operator's shift
NORM = 4  # X: the scaled, uncentred length, which sizes the rounding in the data. Y likewise.
REACH = 5  # X: the scaled length of what the operator sums, which sizes the rounding in that
SQUARES = 6  # the scaled sum of squares about CENTRE
FRESH_Z = 7  # Y only: |z|^2 when Z was last computed from X; 0 once the response is finished
FRESH_SS = 8  # Y only: the residual sum of squares then
FACTS = 9

# What a fit can be, as bits.
GOING, STALE, CAREFUL, UNSAFE, OUT_OF_RANGE, FAR = 1, 2, 4, 8, 16, 32

_SIGN = -(2**63)
EPS = 2.0**-52
TAU = 4 * EPS
SHAKY = 1e-11  # rounding in X'X beyond which a fit reorthogonalises and refreshes early
LARGEST = 1e30  # data outside 1 / LARGEST .. LARGEST is first rescaled by powers of two


@inline
def _dot(x: Array, y: Array) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@inline
def _subtract(x: Array, factor: float, y: Array) -> None:
    for j in range(len(x)):
        x[j] -= factor * y[j]


@inline
def _measure(w: Array, gain: Array, factor: float) -> tuple[float, float]:
    """Over the columns in use, the entry of largest magnitude and the squares of factor * w.

    Floats of one sign sort as their bits, which vectorises. NaN sorts above infinity.
    """
    high, low, squares = 0, 0, 0.0
    for j in range(len(w)):
        x = w[j] * (factor if gain[j] > 0 else 0.0)
        bits = int(np.float64(x).view(np.int64))
        high, low, squares = max(high, bits), max(low, bits ^ _SIGN), squares + x * x
    peak = np.int64(max(high, low)).view(np.float64)
    return peak if high >= low else -peak, squares


@jit
def weigh(Y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """From Y (B or 1, n, q) give V = weights * [1, Y - shift], (B, 1 + q, n), counts and sums.

    The shift is the mean, taken from one of the values so that a constant's is exact.
    """
    (B, n), q = weights.shape, Y.shape[2]
    V, counts, sums = np.empty((B, 1 + q, n)), np.empty(B), np.empty((4, B, q))
    for b in range(B):
        m, first, count = min(b, len(Y) - 1), 0, 0.0
        while first < n - 1 and weights[b, first] == 0:
            first += 1
        for i in range(n):
            V[b, 0, i] = weights[b, i]
            count += weights[b, i]
        counts[b] = count
        for k in range(q):
            y, total = V[b, 1 + k], 0.0
            for i in range(n):
                y[i] = Y[m, i, k]
            shift = y[first]
            for i in range(n):
                total += weights[b, i] * (y[i] - shift)
            shift += total / count
            total = squares = 0.0
            for i in range(n):
                deviation = y[i] - shift
                y[i] = weights[b, i] * deviation
                total += y[i]
                squares += y[i] * deviation
            sums[0, b, k], sums[1, b, k] = shift, total
            sums[2, b, k] = sums[3, b, k] = squares
    return V, counts, sums


@jit
def arrange(shift: Array, products: Array, squares: Array) -> tuple[Array, Array]:
    """Lay out the result of `Matrix.sums` as an operator's `x_sums` and `cross`."""
    B, m, p = products.shape
    sums, cross = np.empty((4, B, p)), np.empty((B, m - 1, p))
    for b in range(B):
        for j in range(p):
            sums[0, b, j], sums[1, b, j] = shift[j], products[b, 0, j]
            sums[2, b, j] = sums[3, b, j] = squares[b, j]
        for k in range(m - 1):
            for j in range(p):
                cross[b, k, j] = products[b, k + 1, j]
    return sums, cross


@jit
def weigh_residual(F: Array, Y: Array, weights: Array, facts: Array) -> tuple[Array, Array]:
    """Turn fitted values F (B, q, n) into weighted residuals. Gives room for U, and the squares."""
    B, q, n = F.shape
    p = facts.shape[2] - q
    U, squares = np.empty((B, q, p + 1)), np.empty((B, q))
    for b in range(B):
        m = min(b, len(Y) - 1)
        for k in range(q):
            centre, gain = facts[CENTRE, b, p + k], facts[GAIN, b, p + k]
            total = ss = 0.0
            for i in range(n):
                e = (Y[m, i, k] - centre) * gain - F[b, k, i]
                F[b, k, i] = e * weights[b, i]
                total += F[b, k, i]
                ss += F[b, k, i] * e
            U[b, k, p], squares[b, k] = total, ss
    return U, squares


@inline
def _describe(
    facts: Array,
    b: int,
    at: int,
    n: float,
    sums: Array,
    center: bool,
    power: float,
    near: float,
    eps: float,
) -> int:
    """Fill in one block's facts from its sums (4, B, width): see `Operator`."""
    freedom = max(n - 1, n / 2)
    unsafe = far = large = small = usual = 0  # counts of columns, since those vectorise
    for j in range(sums.shape[2]):
        shift, total, raw, summed = sums[0, b, j], sums[1, b, j], sums[2, b, j], sums[3, b, j]
        drift = total / n
        mean, squares = shift + drift, raw - total * drift
        unsafe += summed > 1e4 * squares
        # Also constant: a column, such as a total, that varies only by the data's own rounding.
        constant = (squares <= 2 * TAU * raw) | (squares <= n * (5 * eps * mean) ** 2)
        squares = 0.0 if constant else squares
        spread = np.sqrt(squares / freedom)
        size = abs(mean) + abs(drift) + spread
        large += not (size <= LARGEST) & (raw < np.inf)
        small += (size > 0) & (size < 1 / LARGEST)
        usual += size >= 1 / LARGEST
        far += (abs(shift) > near * spread) & (not constant)
        if constant:  # through the origin, it is the intercept
            spread = 1.0 if (center & (raw == 0)) | (mean == 0) else abs(mean)
        scale = spread if power == 1 else np.sqrt(spread) if power > 0 else 1.0
        gain = 0.0 if constant & center else 1 / scale
        whole = squares + n * mean * mean
        k = np.uint64(at + j)
        facts[CENTRE, b, k] = mean if center else 0.0
        facts[SCALE, b, k] = scale
        facts[GAIN, b, k] = gain
        facts[OFFSET, b, k] = drift if center else -shift
        facts[NORM, b, k] = np.sqrt(whole) * gain
        facts[REACH, b, k] = np.sqrt(summed if center else summed + whole) * gain
        facts[SQUARES, b, k] = (squares if center else whole) * gain * gain
    odd = large > 0 or (small > 0 and (power == 1 or usual == 0))
    return UNSAFE * (unsafe > 0) | OUT_OF_RANGE * odd | FAR * (far > 0)


@inline
def _review(facts: Array, Z: Array, b: int, k: int, ss: float, fresh: bool) -> int:
    """Zero response k's row of Z if it is down to rounding. Says if it is still GOING."""
    p, z = Z.shape[2], Z[b, k]
    if fresh:
        facts[FRESH_SS, b, p + k], facts[FRESH_Z, b, p + k] = ss, _dot(z, z)
    noise, j = TAU * np.sqrt(facts[FRESH_SS, b, p + k]), 0
    while j < p and not abs(z[j]) > noise * facts[NORM, b, j]:
        j += 1
    if j == p or (fresh and np.sqrt(ss) <= TAU * facts[NORM, b, p + k]):
        for j in range(p):
            z[j] = 0.0
        facts[FRESH_Z, b, p + k] = 0.0
        return 0
    return GOING


@jit
def standardise(
    count: Array,
    x_sums: Array,
    y_sums: Array,
    cross: Array,
    center: bool,
    x_power: float,
    y_power: float,
    near: float,
    eps: float,
    facts: Array,
    Z: Array,
    ss: Array,
    status: Array,
) -> int:
    """From raw sums, fill in the facts, the first Z and each fit's status. Gives any fit's bits.

    Unless a column of X lies FAR, over `near` spreads from zero, a shift gains no digits. The
    offsets are then those of X as it is, which can be read where it lies.
    """
    B, q, p = Z.shape
    union = FAR * (near == 0)
    for b in range(B):
        n = count[b]
        status[b] = _describe(facts, b, 0, n, x_sums, center, x_power, near, eps)
        status[b] |= _describe(facts, b, p, n, y_sums, center, y_power, np.inf, EPS)
        for k in range(q):
            y_total, y_offset = y_sums[1, b, k], facts[OFFSET, b, p + k]
            y_gain = facts[GAIN, b, p + k]
            for j in range(p):
                z = cross[b, k, j] - y_offset * x_sums[1, b, j]
                z -= facts[OFFSET, b, j] * (y_total - n * y_offset)
                Z[b, k, j] = z * facts[GAIN, b, j] * y_gain
            for a in range(ss.shape[1]):
                ss[b, a, k] = facts[SQUARES, b, p + k]
            status[b] |= _review(facts, Z, b, k, ss[b, 0, k], True)
        union |= status[b]
    for b in range(0 if union & FAR else B):
        for j in range(p):
            facts[OFFSET, b, j] = facts[CENTRE, b, j]
    return union


@jit
def direct(
    w: Array, a: int, facts: Array, basis: Array, status: Array, overlaps: Array, V: Array
) -> bool:
    """Store w as the unit weight and its rotation r = w - R'P w; put r in raw units into V.

    -P w is left in `overlaps`, (B, A + 3). Gives False if w is not finite.
    """
    B, p = w.shape
    for b in range(B):
        unit, r, v, gain = basis[0, b, a], basis[1, b, a], V[b], facts[GAIN, b]
        factor = 1.0
        peak, total = _measure(w[b], gain, factor) if status[b] & GOING else (0.0, 0.0)
        if not abs(peak) < np.inf:
            return False
        if peak == 0.0:
            status[b] &= ~GOING
            for j in range(p + 1):
                v[j] = 0.0
            continue
        if not 1e-100 < abs(peak) < 1e100:  # its squares may be out of range
            factor = 1 / abs(peak)
            total = _measure(w[b], gain, factor)[1]
        factor /= np.copysign(np.sqrt(total), peak)
        for j in range(p):
            r[j] = unit[j] = w[b, j] * factor if gain[j] > 0 else 0.0
        for i in range(0, a, 4):
            store(overlaps, b, i, None, dot_lines(basis[0, b], a, basis[2, b], four(i, 1, a), 0, p))
        for i in range(a + 3):
            overlaps[b, i] = -overlaps[b, i] if i < a else 0.0
        add_earlier(overlaps[b:], basis[1, b], a, basis[1, b], a)
        total = 0.0
        for j in range(p):
            v[j] = r[j] * gain[j]
            total += v[j] * facts[OFFSET, b, j]
        v[p] = -total
    return True


@jit
def absorb(
    U: Array,
    a: int,
    facts: Array,
    basis: Array,
    C: Array,
    tt: Array,
    ss: Array,
    Z: Array,
    T: Array,
    status: Array,
    overlaps: Array,
    data_eps: float,
    trust: float,
) -> int:
    """From U = X't in raw units, accept or reject component a, and take it out of Z.

    `trust` is the rounding in X'X at which a fit stops as UNSAFE; 0 where X itself is used.
    Gives any fit's bits.
    """
    B, q, p = Z.shape
    union = 0
    for b in range(B):
        w, r, u = basis[0, b, a], basis[1, b, a], basis[2, b, a]
        size = 0.0
        if status[b] & GOING:
            reach = w_reach = floor = cancelled = 0.0
            for j in range(p):
                u[j] = (U[b, j] - facts[OFFSET, b, j] * U[b, p]) * facts[GAIN, b, j]
                size += r[j] * u[j]
                reach += abs(r[j]) * facts[REACH, b, j]
                w_reach += abs(w[j]) * facts[REACH, b, j]
                floor += (r[j] * facts[NORM, b, j]) ** 2
            rounding = EPS * reach * reach  # in t't, were it taken from X'X
            for i in range(a):  # the squares of X w that r took out, leaving their rounding in t
                cancelled += overlaps[b, i] ** 2 * tt[b, i]
            if max(rounding, EPS * w_reach * w_reach) > SHAKY * size:
                status[b] |= CAREFUL
                for i in range(a):  # t loses its orthogonality to the earlier scores
                    overlap = _dot(u, basis[1, b, i])
                    _subtract(u, overlap, basis[2, b, i])
                    _subtract(r, overlap / tt[b, i], basis[1, b, i])
                    _subtract(T[b, a], overlap / tt[b, i], T[b, i])
                size = _dot(r, u)
            if trust > 0 and rounding > trust * size:
                status[b] = status[b] & ~GOING | UNSAFE
            elif size <= (4 * data_eps) ** 2 * floor + (4 * TAU) ** 2 * cancelled:
                status[b] &= ~GOING
        if not status[b] & GOING:
            for j in range(p):
                w[j] = r[j] = u[j] = 0.0
            for k in range(q):
                for j in range(p):
                    Z[b, k, j] = 0.0
            continue
        tt[b, a] = size
        fall = 1e-4 if status[b] & CAREFUL else 1e-12  # of |z|^2, before it is refreshed
        status[b] &= ~GOING
        for k in range(q):
            if facts[FRESH_Z, b, p + k] == 0:
                continue
            z = Z[b, k]
            C[b, a, k] = c = _dot(z, r) / size
            zz = 0.0
            for j in range(p):
                z[j] -= c * u[j]
                zz += z[j] * z[j]
            left = max(ss[b, a, k] - c * c * size, 0.0)
            for later in range(a + 1, ss.shape[1]):
                ss[b, later, k] = left
            spent = left < 1e-8 * facts[FRESH_SS, b, p + k]
            if trust == 0 and (spent or zz < fall * facts[FRESH_Z, b, p + k]):
                status[b] |= GOING | STALE
            else:
                status[b] |= _review(facts, Z, b, k, left, False) | STALE * spent
        factor = 1 / size
        for j in range(p):
            u[j] *= factor
        union |= status[b]
    return union


@jit
def refresh(
    U: Array,
    squares: Array,
    done: int,
    facts: Array,
    basis: Array,
    C: Array,
    tt: Array,
    ss: Array,
    Z: Array,
    status: Array,
) -> int:
    """Take Z anew from U = F'[X, 1] in raw units, F being Y's residual and `squares` its F'F."""
    B, q, p = Z.shape
    union = 0
    for b in range(B):
        if not status[b] & GOING:
            continue
        status[b] &= ~(GOING | STALE)
        for k in range(q):
            if facts[FRESH_Z, b, p + k] == 0:
                continue
            z, left = Z[b, k], squares[b, k]
            for j in range(p):
                z[j] = (U[b, k, j] - facts[OFFSET, b, j] * U[b, k, p]) * facts[GAIN, b, j]
            for i in range(done):  # what F still holds of the scores is the error in C
                overlap = _dot(z, basis[1, b, i])
                _subtract(z, overlap, basis[2, b, i])
                C[b, i, k] += overlap / tt[b, i]
                left = max(left - overlap * overlap / tt[b, i], 0.0)
            for later in range(done, ss.shape[1]):
                ss[b, later, k] = left
            status[b] |= _review(facts, Z, b, k, left, True)
        union |= status[b]
    return union


@jit
def downdate(U: Array, V: Array, D: Array, weights: Array, T: Array, a: int) -> None:
    """Take the held-out rows D (B, m, p + 1 + q) out of U = X'X v, and store their scores."""
    for b in range(len(U)):
        for i in range(D.shape[1]):
            T[b, a, i] = t = _dot(V[b], D[b, i])
            _subtract(U[b], t * weights[b, i], D[b, i])
