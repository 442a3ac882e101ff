"""The factors of a whole matrix, and the solves with them."""

from __future__ import annotations

import ctypes
import importlib
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, GpuArray, OnGpu, address, as_numbers, device_of, hand_over, solver_dtype
from ._brief import BRIEF_SIZE, solve_briefly
from ._columns import Columns, as_vectors, with_leading_dimensions
from ._factors import Factors, values_alone
from ._handle import Handle, Option
from ._library import Flag, Iterate, library
from ._matrix import SparseMatrix, Storage, Triangle, compressed_rows, pattern_and_values

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

# The values of scipy's `permc_spec`. All but the first ask for little fill, as our default does.
_COLUMN_ORDERINGS = ("NATURAL", "COLAMD", "MMD_ATA", "MMD_AT_PLUS_A")


class Factorization(Factors):
    """What `factorize` returns. Threads may share one; their calls take turns."""

    @property
    def shape(self) -> tuple[int, int]:
        return self._unknowns, self._unknowns

    @overload
    def solve(self, b: OnGpu, *, x0: OnGpu | ArrayLike | None = None) -> OnGpu: ...
    @overload
    def solve(
        self, b: ArrayLike | SparseMatrix, *, x0: ArrayLike | None = None
    ) -> NDArray[Any]: ...
    def solve(self, b: object, *, x0: object = None) -> Array:
        """x with A x = b, for a vector or for the columns of a matrix. It has the shape of b, is
        in the same memory, and has the precision of `dtype`. An iterative method starts from
        x0, or else from zero."""
        given = as_vectors("b", b, self._unknowns)
        guess = None if x0 is None else as_numbers("x0", x0)
        if guess is not None and guess.shape != given.shape:
            raise ValueError(f"x0 has the shape {guess.shape}, but b has {given.shape}")
        with self._turn() as handle, device_of(given):
            if guess is None:
                columns, flags = Columns(self._dtype, given), 0
                x = columns.empty(self._unknowns)
            else:
                columns, flags = Columns(self._dtype, given, guess), Flag.FIRST_GUESS
                x = columns.copy(guess)
            loads = columns.pack(given)
            arrays = with_leading_dimensions(loads, x)
            flags |= hand_over(x)
            watched = not self._is_brief or x.size > BRIEF_SIZE
            handle.call(library.mf_solve, columns.count, *arrays, flags, watched=watched)
            return columns.unpack(x)

    __call__ = solve  # as what scipy's `factorized` returns

    def update_values(self, A: SparseMatrix | ArrayLike | GpuArray) -> None:
        """Later solves are with this matrix, and work from the factors of the earlier one, by
        refinement or as a preconditioner. Its pattern, dtype and device must be the same. As in
        `refactor`, an array of its values will do."""
        given = values_alone(A)
        rows = self._rows_of(A) if given is None else None
        with self._turn() as handle, device_of(given if rows is None else rows.data):
            if rows is None:
                values = self._by_rows(given)
            else:
                pattern, values = pattern_and_values(rows)
                if not pattern.equals(self._pattern):
                    raise ValueError(
                        "A has another pattern, dtype or device, and so needs refactor"
                    )
            handle.call(library.mf_update_values, address(values), hand_over(values))

    @property
    def history(self) -> NDArray[np.void]:
        """The iterations of the last solve, if its method was an iterative one, as records with the
        fields "column", "iteration" and "residual"."""
        with self._handle.turn():
            pointer = self._handle.pointer
            found = takewhile(bool, (library.mf_history(pointer, index) for index in count()))
            return np.frombuffer(bytearray().join(each.contents for each in found), Iterate)

    def inverse_operator(self) -> LinearOperator[Any]:
        """A⁻¹ as a LinearOperator, for `OPinv` of eigsh or `M` of cg. It is CuPy's if A was."""
        on_gpu = self._pattern is not None and self._pattern.gpu is not None
        # Imported on need: either takes longer to load than all the rest.
        linalg = importlib.import_module(f"{'cupyx.' if on_gpu else ''}scipy.sparse.linalg")
        operator: LinearOperator[Any] = linalg.LinearOperator(
            self.shape,
            dtype=self._dtype,
            matvec=self.solve,
            matmat=self.solve,
            rmatvec=self._solve_adjoint,
            rmatmat=self._solve_adjoint,
        )
        return operator

    def _solve_adjoint(self, b: Array) -> Array:
        return self.solve(b.conj()).conj() if self._symmetry == Flag.COMPLEX else self.solve(b)

    def inverse_diagonal(self) -> NDArray[Any]:
        """The diagonal of A⁻¹, for a regular matrix."""
        with self._turn() as handle:
            diagonal = np.empty(self._unknowns, self._dtype)
            handle.call(library.mf_inverse_diagonal, address(diagonal), 0, watched=True)
            return diagonal

    def estimate_condition(self) -> float:
        """The 2-norm condition number of the equilibrated matrix, from below, by three solves.

        For a singular matrix it is that outside the null space, or infinite if the null space is
        too large for the solves to leave out.
        """
        with self._turn() as handle:
            condition = ctypes.c_double()
            handle.call(library.mf_estimate_condition, ctypes.byref(condition))
            return condition.value


def factorize(
    A: SparseMatrix,
    *,
    triangle: Triangle | None = None,
    hermitian: bool | None = None,
    **options: Option,
) -> Factorization:
    """Factors a sparse symmetric or Hermitian matrix of scipy or CuPy.

    A has both triangles, or only the one that `triangle` names. One triangle of a complex matrix
    also needs `hermitian`. The options are the library's, such as device="gpu" or threads=4.
    """
    handle = Handle()
    handle.set_options(options)
    return Factorization(handle, A, Storage(triangle, hermitian))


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
    if triangle is None and (x := solve_briefly(A, b, options)) is not None:
        return x
    rows = compressed_rows(A)
    given = as_vectors("b", b, rows.shape[0])
    result = solver_dtype(np.result_type(rows.dtype, given.dtype, np.float32))
    # A complex b leaves a real matrix real, and only raises its precision.
    working = np.promote_types(solver_dtype(rows.dtype), np.finfo(result).dtype)
    if working != solver_dtype(rows.dtype):
        with device_of(rows.data):
            rows = type(rows)(
                (rows.data.astype(working), rows.indices, rows.indptr), shape=rows.shape
            )
    with factorize(rows, triangle=triangle, hermitian=hermitian, **options) as factors:
        x = factors.solve(given)
    with device_of(x):
        return x.astype(result, copy=False)
