"""Matrices whose properties are known."""

import numpy as np
import scipy.sparse as sp


def laplacian(side, dimensions=2):
    """With zero on the boundary; positive definite."""
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    grid = line
    for _ in range(dimensions - 1):
        grid = sp.kronsum(grid, line)
    return sp.csr_matrix(grid)


def laplacian_eigenvalues(side):
    line = 4 * np.sin(np.arange(1, side + 1) * np.pi / (2 * side + 2)) ** 2
    return np.sort(np.add.outer(line, line).ravel())


def shifted(matrix, shift):
    return sp.csr_matrix(matrix - shift * sp.identity(matrix.shape[0]))


def with_imaginary_part(matrix, hermitian):
    upper = 0.3j * sp.triu(matrix, 1)
    return sp.csr_matrix(matrix + upper + (upper.conj().T if hermitian else upper.T))


def unsymmetric(matrix, dtype=np.float64):
    """The same pattern, with each entry changed by some tenths."""
    result = sp.csr_matrix(matrix, dtype=dtype, copy=True)
    result.data += 0.2 * random_vectors(result.nnz, dtype=dtype)
    return result


def of_each_kind(matrix):
    """Real and complex matrices of one pattern, by name."""
    return {
        "definite": shifted(matrix, -1),
        "indefinite": shifted(matrix, 1.1),
        "unsymmetric": unsymmetric(matrix),
        "hermitian": with_imaginary_part(shifted(matrix, 1.1), hermitian=True),
        "complex symmetric": with_imaginary_part(matrix, hermitian=False),
        "complex unsymmetric": unsymmetric(matrix, np.complex128),
    }


def free_chain(masses):
    """Singular: the chain can move as a whole."""
    stretch = sp.diags([-1.0, 1.0], [0, 1], (masses - 1, masses))
    return sp.csr_matrix(stretch.T @ stretch)


def random_vectors(*shape, dtype=np.float64):
    parts = np.random.default_rng(1).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def error(found, wanted):
    assert found.shape == wanted.shape
    return np.abs(found - wanted).max() / np.abs(wanted).max()
