"""The iterative methods, old factors for new values, and factors in floats."""

import numpy as np
import pytest

import mfsolve
from matrices import error, laplacian, random_vectors, shifted

A = laplacian(20)
X = random_vectors(A.shape[0], 2)


@pytest.mark.parametrize("method", ["cg", "gmres", "bicgstab"])
def test_methods_and_their_history(method):
    solver = mfsolve.factorize(shifted(A, -1), method=method)
    assert error(solver.solve(shifted(A, -1) @ X), X) < 1e-12
    history = solver.history
    assert history["iteration"].max() == solver.statistics["iterations"] > 5
    for column in (0, 1):
        residuals = history["residual"][history["column"] == column]
        assert residuals[0] == pytest.approx(1)
        assert residuals[-1] < 1e-10
    with pytest.raises(ValueError, match="positive"):
        print(solver.inertia)


def test_a_direct_solve_has_no_history():
    factors = mfsolve.factorize(A)
    factors.solve(X)
    assert len(factors.history) == 0


@pytest.mark.parametrize("x", [X[:, 0].copy(), np.asfortranarray(X), X * (1 + 2j)])
def test_a_first_guess_saves_iterations_and_is_left_alone(x):
    solver = mfsolve.factorize(A, method="cg")
    solver.solve(A @ x)
    from_zero, guess = solver.statistics["iterations"], x * (1 + 1e-9)
    assert error(solver.solve(A @ x, x0=guess), x) < 1e-11
    assert solver.statistics["iterations"] < 0.7 * from_zero
    assert np.array_equal(guess, x * (1 + 1e-9))
    with pytest.raises(ValueError, match="x0 has the shape"):
        solver.solve(A @ x, x0=x[1:])


def test_too_few_iterations_are_a_warning():
    with pytest.warns(mfsolve.InaccurateWarning):
        mfsolve.spsolve(A, X, method="cg", max_iterations=3)


def test_old_factors_precondition_new_values():
    solver, newer = mfsolve.factorize(A, method="cg", preconditioner="factor"), shifted(A, -0.01)
    seconds = solver.statistics["factor_seconds"]
    solver.update_values(newer)
    assert error(solver.solve(newer @ X), X) < 1e-11
    assert 1 < solver.statistics["iterations"] < 15
    assert solver.statistics["factor_seconds"] == seconds
    with pytest.raises(ValueError, match="another pattern"):
        solver.update_values(A @ A)


def test_mixed_precision_gives_doubles():
    factors = mfsolve.factorize(A, precision="mixed")
    assert error(factors.solve(A @ X), X) < 1e-11
    assert (factors.statistics["factor_bits"], factors.dtype) == (32, np.float64)
