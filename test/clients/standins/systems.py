"""Small dense arrays with few entries, of each kind."""

import numpy as np

N = 40


def draw(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    values = random.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.uniform(-1, 1, shape)
    return np.asfortranarray(values.astype(dtype))


def matrix(kind, dtype=float, n=N, seed=0):
    """The kind is unsymmetric, symmetric, hermitian or definite. The seed leaves the pattern."""
    has_entry = np.random.default_rng(n).random((n, n)) < 3 / n
    a = draw((n, n), dtype, seed + 1) * has_entry
    if kind != "unsymmetric":
        a = a + (a.T if kind == "symmetric" else a.conj().T)
    signs = 1 if kind == "definite" else np.where(np.arange(n) % 3, 1, -1)
    return (a + np.diag(signs * (1 + np.abs(a).sum(1)))).astype(dtype)


def singular(kind, dtype=float):
    """Three pairs of equal rows make the null space, and any elimination meets exact zeros."""
    a = matrix(kind, dtype)
    for first in 3, 11, 20:
        pair = [first, first + 5]
        a[pair] = a[:, pair] = 0
        a[np.ix_(pair, pair)] = [[1, 2], [1, 2]] if kind == "unsymmetric" else 1
    return a


def beam(elements):
    """A clamped beam, whose condition number grows with the fourth power of its elements."""
    h = 1 / elements
    element = np.array([[12, 6 * h, -12, 6 * h], [6 * h, 4 * h * h, -6 * h, 2 * h * h],
                        [-12, -6 * h, 12, -6 * h], [6 * h, 2 * h * h, -6 * h, 4 * h * h]]) / h**3
    row, column = np.indices((4, 4)).reshape(2, 1, -1) + 2 * np.arange(elements)[:, None] - 2
    is_kept = (row >= 0) & (row <= column)
    return row[is_kept], column[is_kept], np.broadcast_to(element.ravel(), row.shape)[is_kept]


def assert_close(found, expected):
    bound = 1e4 * np.finfo(found.dtype).eps * np.abs(expected).max()
    assert np.isfinite(expected).all() and np.abs(found - expected).max() <= bound
