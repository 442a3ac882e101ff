"""The parts of a solve, shared analyses, given orderings and elements."""

import numpy as np
import pytest

import mfsolve
from matrices import error, laplacian, of_each_kind, random_vectors, shifted

A = laplacian(6)
N = A.shape[0]
X = random_vectors(N, 2)
KINDS = of_each_kind(A)


@pytest.mark.parametrize("kind", KINDS)
def test_the_parts_in_turn_are_a_solve(kind):
    factors = mfsolve.factorize(KINDS[kind])
    for trans, x in ("N", KINDS[kind] @ X), ("T", KINDS[kind].T @ X):
        for part in "forward", "diagonal", "backward":
            x = factors.solve_part(part, x, trans)
        assert error(x, X) < 1e-10
    with pytest.raises(ValueError, match="not 'lower'"):
        factors.solve_part("lower", X)


def test_samples_have_the_inverse_as_their_covariance():
    factors = mfsolve.factorize(A, definite=True)
    deviations = np.sqrt(factors.solve_part("diagonal", np.ones(N)))
    root = factors.solve_part("backward", np.diag(deviations))
    assert error(root @ root.T, np.linalg.inv(A.toarray())) < 1e-13


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_factorization_is_independent_of_the_first(kind):
    first = mfsolve.factorize(A)
    second = first.factorize_like(KINDS[kind])
    third = second.factorize_like(2 * KINDS[kind].data)
    assert error(first.solve(A @ X), X) < 1e-13
    first.close()
    assert error(second.solve(KINDS[kind] @ X), X) < 1e-11
    assert error(third.solve(KINDS[kind] @ X), X / 2) < 1e-11


def test_a_second_factorization_has_the_analysis_and_the_options_of_the_first():
    first = mfsolve.factorize(A, ordering="natural", refine=0)
    second = first.factorize_like(shifted(A, -1), ordering="minimum_degree")
    assert second.ordering.tolist() == first.ordering.tolist()
    second.solve(X)
    assert "backward_error" not in second.statistics


def test_a_given_ordering():
    grid = laplacian(30)
    good, banded = mfsolve.factorize(grid), mfsolve.factorize(grid, ordering=range(900))
    assert banded.statistics["flops"] > 1.5 * good.statistics["flops"]
    again = mfsolve.factorize(grid, ordering=good.ordering)
    assert again.statistics["flops"] < 1.1 * good.statistics["flops"]
    banded.set_options(ordering="auto")
    banded.refactor(grid.astype(np.float32))
    assert banded.statistics["flops"] == good.statistics["flops"]
    with pytest.raises(ValueError, match="twice"):
        mfsolve.factorize(A, ordering=[0] * N)


def assembled(n, *groups):
    dense = np.zeros((n + 1, n + 1), complex)  # the last row and column take the constrained ones
    for unknowns, matrices in groups:
        for places, matrix in zip(unknowns, matrices):
            np.add.at(dense, np.ix_(places, places), matrix)
    return dense[:n, :n]


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("symmetric", [False, True])
def test_elements_of_two_sizes(symmetric, dtype):
    groups = []
    for size in 2, 3:
        matrices = 5 * np.eye(size) + random_vectors(N - 2, size, size, dtype=dtype)
        if symmetric:
            matrices = matrices + matrices.conj().swapaxes(1, 2)
        groups.append((np.add.outer(np.arange(N - 2), [-1, 0, 2][-size:]), matrices))
    elements = mfsolve.Elements(*groups[0], N) + mfsolve.Elements(*groups[1], N)
    dense = assembled(N, *groups)
    assert error(elements.tocsr().toarray(), dense) < 1e-15
    assert error(mfsolve.spsolve(elements, dense @ X), X) < 1e-12
    factors = mfsolve.factorize(elements)
    assert ("negative" in factors.statistics) == symmetric
    factors.refactor(2 * elements.data)
    assert error(factors.solve(dense @ X), X / 2) < 1e-12


def test_bad_elements():
    with pytest.raises(ValueError, match=r"shapes \(1, 2\) and \(1, 3, 3\)"):
        mfsolve.Elements([[0, 1]], np.ones((1, 3, 3)), 2)
    with pytest.raises(ValueError, match="out of range"):
        mfsolve.factorize(mfsolve.Elements([[0, 2]], [np.eye(2)], 2))
