"""The factors of a whole matrix, and the solves with them."""

from __future__ import annotations

import ctypes
import importlib
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import (
    Array,
    GpuArray,
    OnGpu,
    address,
    as_numbers,
    device_of,
    hand_over,
)
from ._brief import BRIEF_SIZE
from ._columns import Columns, Trans, as_vectors, orientation, with_leading_dimensions
from ._factors import Factors, values_alone
from ._handle import Handle, Option
from ._library import Flag, Iterate, Part, library
from ._matrix import SparseMatrix
from ._storage import is_refusal_of_symmetry

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

PartName = Literal["forward", "diagonal", "backward"]


class Factorization(Factors):
    """What `factorize` returns. Threads may share one; their calls take turns."""

    @property
    def shape(self) -> tuple[int, int]:
        return self._unknowns, self._unknowns

    @overload
    def solve(
        self, b: OnGpu, trans: Trans = "N", *, x0: OnGpu | ArrayLike | None = None
    ) -> OnGpu: ...
    @overload
    def solve(
        self, b: ArrayLike | SparseMatrix, trans: Trans = "N", *, x0: ArrayLike | None = None
    ) -> NDArray[Any]: ...
    def solve(self, b: object, trans: Trans = "N", *, x0: object = None) -> Array:
        """x with A x = b, or with the transpose for "T" and the adjoint for "H". b is a vector or
        a matrix of columns. x has its shape, is in the same memory, and has the precision of
        `dtype`. An iterative method starts from x0, or else from zero."""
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
            flags |= orientation(trans) | hand_over(x)
            watched = not self._is_brief or x.size > BRIEF_SIZE
            handle.call(library.mf_solve, columns.count, *arrays, flags, watched=watched)
            return columns.unpack(x)

    __call__ = solve  # as what scipy's `factorized` returns

    @overload
    def solve_part(self, part: PartName, b: OnGpu, trans: Trans = "N") -> OnGpu: ...
    @overload
    def solve_part(self, part: PartName, b: ArrayLike, trans: Trans = "N") -> NDArray[Any]: ...
    def solve_part(self, part: PartName, b: object, trans: Trans = "N") -> Array:
        """With A = G D H, the "forward" part is G⁻¹ b, the "diagonal" one D⁻¹ b and the "backward"
        one H⁻¹ b. For a symmetric A, H is Gᵀ; under definite=True, D is diagonal."""
        if part not in get_args(PartName):
            raise ValueError(f'part is "forward", "diagonal" or "backward", not {part!r}')
        given = as_vectors("b", b, self._unknowns)
        return self._apply(
            library.mf_solve_part, [Part[part.upper()]], [given], self._unknowns, orientation(trans)
        )

    def update_values(self, A: SparseMatrix | ArrayLike | GpuArray) -> None:
        """Later solves are with this matrix, and work from the factors of the earlier one, by
        refinement or as a preconditioner. Its pattern, dtype and device must be the same. As in
        `refactor`, an array of its values will do. Values that lose the symmetry are factored."""
        given = values_alone(A)
        parts = self._parts_of(A) if given is None else None
        with self._turn() as handle, device_of(given if parts is None else parts.values):
            if parts is not None and not parts.pattern.equals(self._pattern):
                raise ValueError("A has another pattern, dtype or device, and so needs refactor")
            values = self._by_rows(given) if parts is None else parts.values
            try:
                handle.call(library.mf_update_values, address(values), hand_over(values))
            except ValueError as error:
                if not is_refusal_of_symmetry(error) or self._storage.is_symmetric:
                    raise
                self._factored = False
                self._factor_as_any_kind(values)

    def factorize_like(
        self, A: SparseMatrix | ArrayLike | GpuArray, **options: Option
    ) -> Factorization:
        """A second factorization, of a matrix or of values as for `refactor`. It shares this one's
        analysis if the pattern is the same, and starts with its options."""
        with self._handle.turn():
            other = object.__new__(Factorization)
            vars(other).update(vars(self), _handle=Handle({**self._handle.options, **options}))
            if self._kind is not None:
                other._handle.call(library.mf_share_analysis, self._handle.pointer)
        with other._closing_on_failure():
            other.refactor(A)
        return other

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
        return self.solve(b, "H")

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
