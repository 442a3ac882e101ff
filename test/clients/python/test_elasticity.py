"""An unmodified scikit-fem and scipy's eigsh, with mfsolve as their solver."""

import numpy as np
import pytest
import skfem
from scipy.sparse.linalg import eigsh, spsolve
from skfem.helpers import dot
from skfem.models.elasticity import lame_parameters, linear_elasticity

import mfsolve
from matrices import error, laplacian, laplacian_eigenvalues, shifted


@pytest.fixture(scope="module")
def beam():
    """A steel beam under its own weight: stiffness, mass, loads, and the clamped unknowns."""
    edges = np.linspace(0, 1, 25), np.linspace(0, 0.2, 7), np.linspace(0, 0.1, 5)
    basis = skfem.Basis(skfem.MeshHex.init_tensor(*edges), skfem.ElementVector(skfem.ElementHex1()))
    stiffness = linear_elasticity(*lame_parameters(210e9, 0.3)).assemble(basis)
    mass = skfem.BilinearForm(lambda u, v, _: 7850 * dot(u, v)).assemble(basis)
    loads = skfem.LinearForm(lambda v, _: -9.81 * 7850 * v[2]).assemble(basis)
    return stiffness, mass, loads, basis.get_dofs(lambda x: x[0] == 0)


@pytest.mark.parametrize("support", [skfem.condense, skfem.penalize])
def test_displacements_match_scipy(beam, support):
    stiffness, _, loads, clamped = beam
    system = support(stiffness, loads, D=clamped)
    found = error(
        skfem.solve(*system, solver=mfsolve.spsolve), skfem.solve(*system, solver=spsolve)
    )
    print(f"{len(loads)} unknowns, {found:.1e} from scipy's")
    assert found < 1e-9


def test_modes_match_scipy(beam):
    stiffness, mass, _, clamped = beam
    K, M = skfem.condense(stiffness, mass, D=clamped, expand=False)
    found = eigsh(K, 5, M, sigma=0, OPinv=mfsolve.factorize(K).inverse_operator())[0]
    np.testing.assert_allclose(found, eigsh(K, 5, M, sigma=0)[0], rtol=1e-9)


def test_an_unsupported_body_has_six_rigid_modes(beam):
    stiffness = beam[0]
    with pytest.warns(mfsolve.SingularWarning, match="dimension 6"):
        modes = mfsolve.factorize(stiffness).null_space()
    assert np.linalg.matrix_rank(modes) == 6
    assert np.abs(stiffness @ modes).max() < 1e-12 * abs(stiffness).max()


def test_shift_invert_finds_known_eigenvalues():
    A, known, sigma = laplacian(60), laplacian_eigenvalues(60), 1.3
    factors = mfsolve.factorize(shifted(A, sigma))
    found = np.sort(eigsh(A, 8, sigma=sigma, OPinv=factors.inverse_operator())[0])
    nearest = np.sort(known[np.argsort(abs(known - sigma))[:8]])
    print(f"8 eigenvalues, {error(found, nearest):.1e} from the known ones")
    assert error(found, nearest) < 1e-12
    assert factors.inertia == ((known > sigma).sum(), (known < sigma).sum(), 0)
