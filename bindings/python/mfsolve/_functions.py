"""The ways from a matrix to its factors, or straight to a solution."""

from __future__ import annotations

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, OnGpu, device_of, packed, solver_dtype
from ._brief import solve_briefly
from ._columns import as_vectors
from ._factorization import Factorization
from ._handle import Handle, Option
from ._matrix import SparseMatrix
from ._storage import Storage, Triangle
from ._values import Parts, take_apart

# The values of scipy's `permc_spec`. All but the first ask for little fill, as our default does.
_COLUMN_ORDERINGS = ("NATURAL", "COLAMD", "MMD_ATA", "MMD_AT_PLUS_A")


def factorize(
    A: SparseMatrix,
    *,
    triangle: Triangle | None = None,
    hermitian: bool | None = None,
    **options: Option,
) -> Factorization:
    """Factors a sparse square matrix of scipy or CuPy, or `Elements`.

    Symmetric and Hermitian values get L D Lᵀ, and others an LU. A symmetric A may store only the
    triangle that `triangle` names; a complex one then also needs `hermitian`. The options are the
    library's, such as device="gpu" or threads=4, and `ordering` may also be a permutation.
    """
    return Factorization(Handle(options), Storage(triangle, hermitian))._start(take_apart(A))


@overload
def spsolve(
    A: SparseMatrix,
    b: OnGpu,
    permc_spec: str | None = None,
    use_umfpack: bool = True,
    *,
    triangle: Triangle | None = None,
    hermitian: bool | None = None,
    **options: Option,
) -> OnGpu: ...
@overload
def spsolve(
    A: SparseMatrix,
    b: ArrayLike | SparseMatrix,
    permc_spec: str | None = None,
    use_umfpack: bool = True,
    *,
    triangle: Triangle | None = None,
    hermitian: bool | None = None,
    **options: Option,
) -> NDArray[Any]: ...
def spsolve(
    A: SparseMatrix,
    b: object,
    permc_spec: str | None = None,
    use_umfpack: bool = True,
    *,
    triangle: Triangle | None = None,
    hermitian: bool | None = None,
    **options: Option,
) -> Array:
    """x with A x = b, of the dtype that scipy's spsolve gives it.

    Of scipy's keywords, permc_spec="NATURAL" is ordering="natural", and the rest changes nothing.
    See `factorize` for A and the other keywords.
    """
    if permc_spec is not None and str(permc_spec).upper() not in _COLUMN_ORDERINGS:
        raise ValueError(f"permc_spec is one of {', '.join(_COLUMN_ORDERINGS)}, not {permc_spec!r}")
    if str(permc_spec).upper() == "NATURAL":
        options.setdefault("ordering", "natural")
    if triangle is None and not hermitian and (x := solve_briefly(A, b, options)) is not None:
        return x
    pattern, values, order = take_apart(A)
    given = as_vectors("b", b, pattern.unknowns)
    stored = getattr(A, "dtype", pattern.dtype)
    result = solver_dtype(np.result_type(stored, given.dtype, np.float32))
    # A complex b leaves a real matrix real, and only raises its precision.
    working = np.promote_types(pattern.dtype, np.finfo(result).dtype)
    with device_of(values):
        parts = Parts(pattern._replace(dtype=working), packed(values, working), order)
    with Factorization(Handle(options), Storage(triangle, hermitian))._start(parts) as factors:
        x = factors.solve(given)
    with device_of(x):
        return x.astype(result, copy=False)
