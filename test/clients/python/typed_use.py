"""For mypy, not pytest: what a type checker makes of a user's code."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.linalg import eigsh
from typing_extensions import assert_type

import mfsolve


class CupyArray:
    __cuda_array_interface__: dict[str, Any]


def use(A: sp.csr_array, M: sp.coo_matrix, b: NDArray[np.float64], on_gpu: CupyArray) -> None:
    assert_type(mfsolve.spsolve(M, b, threads=2, definite=True, device="cpu"), NDArray[Any])
    with mfsolve.factorize(A) as factors:
        assert_type(factors.solve([1.0, 2.0]), NDArray[Any])
        assert_type(factors.solve(on_gpu), CupyArray)
        assert_type(factors(b), NDArray[Any])
        assert_type(factors.solve(M, "T", rows=[0]), NDArray[Any])
        factors.refactor(A.data)
        factors.refactor(on_gpu)
        assert_type(factors.inertia.negative, int)
        eigsh(A, sigma=0.0, OPinv=factors.inverse_operator())
    mfsolve.spsolve(A, b, permc_spec="NATURAL", use_umfpack=False, triangle="upper")
    assert_type(mfsolve.factorize_batch(A, on_gpu).solve(on_gpu), CupyArray)
    mfsolve.factorize(mfsolve.Elements([[0]], [[[1.0]]], 1), ordering=[0])
    mfsolve.factorize(b)  # type: ignore[arg-type]
