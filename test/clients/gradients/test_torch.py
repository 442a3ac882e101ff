"""Finite differences and PyTorch's dense solver are the witnesses."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import grad, hessian, vmap
from torch.testing import assert_close

import mfsolve.torch
from matrices import laplacian, of_each_kind, random_vectors

KINDS = of_each_kind(laplacian(3))
N = 9


class System:
    def __init__(self, kind, device):
        matrix = KINDS[kind]
        self.device, self.dtype = device, matrix.dtype
        self.values, self.indices, self.indptr, self.rows = (
            torch.tensor(array, device=device)
            for array in (matrix.data, matrix.indices, matrix.indptr, matrix.tocoo().row)
        )

    def random(self, *shape):
        return torch.tensor(random_vectors(*shape, dtype=self.dtype), device=self.device)

    def dense(self, values):
        return values.new_zeros(N, N).index_put((self.rows.long(), self.indices.long()), values)

    def solve(self, values, b):
        return mfsolve.torch.solve((values, self.indices, self.indptr), b)

    def slogdet(self, values):
        return mfsolve.torch.slogdet((values, self.indices, self.indptr))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture(params=KINDS)
def system(request, device):
    return System(request.param, device)


def test_derivatives_of_a_solve(system):
    inputs = system.values.requires_grad_(), system.random(N, 2).requires_grad_()
    assert_close(system.solve(*inputs), torch.linalg.solve(system.dense(inputs[0]), inputs[1]))
    assert gradcheck(system.solve, inputs, check_forward_ad=True, fast_mode=True, nondet_tol=1e-10)
    assert gradgradcheck(system.solve, inputs, fast_mode=True, nondet_tol=1e-10)


def test_derivatives_of_the_determinant(system):
    values = system.values.requires_grad_()
    assert_close(system.slogdet(values), tuple(torch.linalg.slogdet(system.dense(values))))
    assert gradcheck(
        system.slogdet, values, check_forward_ad=True, fast_mode=True, nondet_tol=1e-10
    )


def test_a_sparse_tensor(system):
    values, b = system.values.requires_grad_(), system.random(N)
    wanted = torch.autograd.grad(torch.linalg.solve(system.dense(values), b).norm(), values)[0]
    A = torch.sparse_csr_tensor(system.indptr, system.indices, values.detach(), (N, N))
    mfsolve.torch.solve(A.requires_grad_(), b).norm().backward()
    assert_close(A.grad.values(), wanted)


def test_a_sparse_tensor_from_values_that_no_dense_matrix_would_hold():
    n = 300_000
    values = torch.full((n,), 2.0, requires_grad=True)
    A = torch.sparse_csr_tensor(torch.arange(n + 1), torch.arange(n), values, (n, n))
    mfsolve.torch.solve(A, torch.ones(n), device="cpu").sum().backward()
    assert_close(values.grad, torch.full((n,), -0.25))


@pytest.mark.parametrize("axes", [(0, 0), (0, None), (None, 0)])
def test_vmap_of_gradients(system, axes):
    def loss(values, b):
        return system.solve(values, b).norm() + system.slogdet(values)[1]

    def dense_loss(values, b):
        A = system.dense(values)
        return torch.linalg.solve(A, b).norm() + torch.linalg.slogdet(A)[1]

    values, b = system.values * (1 + 0.01 * system.random(4, 1).real), system.random(4, N)
    found = vmap(grad(loss, (0, 1)), axes)(
        values[0] if axes[0] is None else values, b[0] if axes[1] is None else b
    )
    for m in range(4):
        wanted = grad(dense_loss, (0, 1))(values[m * (axes[0] == 0)], b[m * (axes[1] == 0)])
        assert_close((found[0][m], found[1][m]), wanted)


def test_nested_vmaps_make_one_batch_and_a_nan_spoils_no_other(device, calls):
    system = System("unsymmetric", device)
    values, b = system.values + 0.1 * system.random(4, len(system.values)), system.random(3, N)
    values[2, 0] = b[1, 0] = np.nan
    x = vmap(vmap(system.solve, (0, None)), (None, 0))(values, b)
    assert calls["mf_factor"] == calls["mf_solve"] == 1
    for j, m in np.ndindex(3, 4):
        if j == 1 or m == 2:
            assert x[j, m].isnan().all()
        else:
            assert_close(system.dense(values[m]) @ x[j, m], b[j])


def test_a_hessian(device):
    system = System("unsymmetric", device)
    b = system.random(N)
    assert_close(
        hessian(lambda values: system.solve(values, b).sum())(system.values),
        hessian(lambda values: torch.linalg.solve(system.dense(values), b).sum())(system.values),
    )
    with pytest.raises(NotImplementedError, match="no second derivative"):
        hessian(lambda values: system.slogdet(values)[1])(system.values)


def test_one_analysis_and_no_factorization_on_the_way_back(device, calls):
    system = System("definite", device)
    scale = torch.ones((), device=device, requires_grad=True)
    for _ in range(2):
        x = system.random(N)
        for step in range(20):
            x = system.solve(system.values * (scale + step), x)
        forward = calls["mf_factor"]
        x.sum().backward()
        assert calls["mf_factor"] == forward
        scale.data += 0.25
    assert (calls["mf_analyze_csr"], calls["mf_factor"]) == (1, 40)


def test_floats_and_refusals(device):
    system = System("definite", device)
    values, b = system.values.float(), system.random(N).float()
    assert_close(system.dense(values) @ system.solve(values, b), b)
    with pytest.raises(ValueError, match=r"needs \(9,\) or \(9, k\)"):
        system.solve(values, b[1:])
    with pytest.raises(TypeError, match="sparse CSR tensor"):
        mfsolve.torch.solve(system.dense(values), b)
    with pytest.raises(mfsolve.NotDefiniteError):
        mfsolve.torch.solve((-values, system.indices, system.indptr), b, definite=True)


def test_the_example_finds_its_field():
    runpy.run_path(Path(__file__).parents[3] / "examples/fit_stiffness.py", run_name="__main__")
