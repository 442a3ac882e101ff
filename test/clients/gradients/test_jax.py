"""Finite differences and JAX's dense solver are the witnesses, on JAX's default device."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from numpy.testing import assert_allclose

import mfsolve.jax
from matrices import laplacian, of_each_kind, random_vectors

jax.config.update("jax_enable_x64", True)

PATTERN = laplacian(3)
KINDS = of_each_kind(PATTERN)
N = 9


def solve(values, b):
    return mfsolve.jax.solve(values, PATTERN.indices, PATTERN.indptr, b)


def slogdet(values):
    return mfsolve.jax.slogdet(values, PATTERN.indices, PATTERN.indptr)


def dense(values):
    return jnp.zeros((N, N), values.dtype).at[PATTERN.nonzero()].set(values)


def assert_close(found, wanted):
    jax.tree.map(lambda a, b: assert_allclose(a, b, rtol=1e-9, atol=1e-11), found, wanted)


@pytest.mark.parametrize("kind", KINDS)
def test_derivatives_of_a_solve(kind):
    values, b = KINDS[kind].data, random_vectors(N, 2, dtype=KINDS[kind].dtype)
    assert_close(solve(values, b), np.linalg.solve(KINDS[kind].toarray(), b))
    check_grads(solve, (values, b), order=2 if kind == "unsymmetric" else 1, eps=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_derivatives_of_the_determinant(kind):
    assert_close(slogdet(KINDS[kind].data), tuple(np.linalg.slogdet(KINDS[kind].toarray())))
    check_grads(slogdet, (KINDS[kind].data,), order=1, eps=1e-6)


@pytest.mark.parametrize(
    ("kind", "axes"),
    [("indefinite", (0, 0)), ("complex unsymmetric", (0, None)), ("unsymmetric", (None, 0))],
)
def test_jit_of_vmap_of_gradients(kind, axes):
    def loss(values, b):
        return jnp.linalg.norm(solve(values, b)) + slogdet(values)[1]

    def dense_loss(values, b):
        A = dense(values)
        return jnp.linalg.norm(jnp.linalg.solve(A, b)) + jnp.linalg.slogdet(A)[1]

    stacks = KINDS[kind].data * (1 + 0.01 * random_vectors(4, 1)), random_vectors(4, N)
    given = [stack[0] if axis is None else stack for stack, axis in zip(stacks, axes)]
    assert_close(
        *(jax.jit(jax.vmap(jax.grad(f, (0, 1)), axes))(*given) for f in (loss, dense_loss))
    )


def test_nested_vmaps_make_one_batch_and_a_nan_spoils_no_other(calls):
    values, b = PATTERN.data + 0.1 * random_vectors(4, PATTERN.nnz), random_vectors(3, N)
    values[2, 0] = b[1, 0] = np.nan
    x = np.asarray(jax.vmap(jax.vmap(solve, (0, None)), (None, 0))(values, b))
    assert calls["mf_factor"] == calls["mf_solve"] == 1
    for j, m in np.ndindex(3, 4):
        if j == 1 or m == 2:
            assert np.isnan(x[j, m]).all()
        else:
            assert_close(dense(values[m]) @ x[j, m], b[j])


def test_one_analysis_and_no_factorization_on_the_way_back(calls):
    def loss(scale):
        def step(x, shift):
            return solve(PATTERN.data * (scale + shift), x), None

        return jax.lax.scan(step, jnp.ones(N), jnp.arange(5.0))[0].sum()

    gradient = jax.jit(jax.grad(loss))
    for scale in 1.0, 1.25, 1.5:
        assert gradient(scale) < 0
    assert (calls["mf_analyze_csr"], calls["mf_factor"]) == (1, 15)
    assert calls["mf_share_analysis"] == 4


def test_floats_and_refusals():
    values, b = PATTERN.data.astype(np.float32), np.ones(N, np.float32)
    assert solve(values, b).dtype == np.float32
    with pytest.raises(ValueError, match=r"needs \(9,\) or \(9, k\)"):
        solve(values, b[1:])
    with pytest.raises(NotImplementedError, match="no second derivative"):
        jax.hessian(lambda values: slogdet(values)[1])(values)
    with pytest.raises(Exception, match="out of range"):
        np.asarray(mfsolve.jax.solve(values, PATTERN.indices + 1, PATTERN.indptr, b))
