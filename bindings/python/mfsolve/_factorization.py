"""The factors of a whole matrix, and the solves with them."""

from __future__ import annotations

import ctypes
import importlib
import os
import tempfile
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import (
    Array,
    GpuArray,
    OnGpu,
    address,
    as_indices,
    as_numbers,
    device_of,
    is_on_gpu,
    module_of,
    packed,
)
from ._brief import BRIEF_SIZE
from ._columns import Columns, Trans, as_vectors, orientation, with_leading_dimensions
from ._handle import Handle, Option
from ._library import Flag, Iterate, Part, library
from ._matrix import SparseMatrix, expanded
from ._saved import loaded_matrix
from ._single import SingleFactors, values_alone
from ._storage import Storage, is_refusal_of_symmetry

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

PartName = Literal["forward", "diagonal", "backward"]


class Factorization(SingleFactors):
    """What `factorize` returns. Threads may share one; their calls take turns."""

    @property
    def shape(self) -> tuple[int, int]:
        return self._unknowns, self._unknowns

    @overload
    def solve(
        self,
        b: OnGpu,
        trans: Trans = "N",
        *,
        x0: OnGpu | ArrayLike | None = None,
        rows: ArrayLike | None = None,
    ) -> OnGpu: ...
    @overload
    def solve(
        self,
        b: ArrayLike | SparseMatrix,
        trans: Trans = "N",
        *,
        x0: ArrayLike | None = None,
        rows: ArrayLike | None = None,
    ) -> NDArray[Any]: ...
    def solve(self, b: Any, trans: Trans = "N", *, x0: object = None, rows: object = None) -> Array:
        """x with A x = b, or with the transpose for "T" and the adjoint for "H". b is a vector or
        a matrix of columns. x has its shape, is in the same memory, and has the precision of
        `dtype`. An iterative method starts from x0, or else from zero. With `rows`, the result is
        x[rows]; if b is sparse too, that takes only a part of the factors."""
        wanted = None if rows is None else as_indices("rows", rows)
        if wanted is not None and not (
            wanted.ndim == 1 and (wanted >= 0).all() and (wanted < self._unknowns).all()
        ):
            raise ValueError(f"rows must list unknowns from 0 to {self._unknowns - 1}")
        if x0 is None and hasattr(b, "tocsc") and not is_on_gpu(b.data) and b.ndim == 2:
            return self._solve_sparse(b, orientation(trans), wanted)
        x = self._solve_dense(b, orientation(trans), x0)
        with device_of(x):
            return x if wanted is None else x[module_of(x).asarray(wanted)]

    def _solve_sparse(self, b: Any, flags: int, wanted: NDArray[np.int64] | None) -> NDArray[Any]:
        if b.shape[0] != self._unknowns:
            raise ValueError(f"b has the shape {b.shape}, but needs ({self._unknowns}, k)")
        loads, columns = b.tocsc(), Columns(self._dtype, np.empty((0, b.shape[1]), b.dtype))
        loads.check_format()
        if columns.count > b.shape[1]:
            loads = importlib.import_module("scipy.sparse").hstack([loads.real, loads.imag], "csc")
        with self._turn() as handle:
            starts, row = (
                as_indices("b", each) + handle.base for each in (loads.indptr, loads.indices)
            )
            values = packed(loads.data, self._dtype)
            chosen = None if wanted is None else wanted + handle.base
            x = columns.empty(self._unknowns if chosen is None else len(chosen))
            handle.call(
                library.mf_solve_sparse,
                *(columns.count, address(starts), address(row), address(values)),
                *(len(x), None if chosen is None else address(chosen), address(x), len(x), flags),
                watched=True,
            )
        solution: NDArray[Any] = columns.unpack(x)
        return solution

    def _solve_dense(self, b: object, flags: int, x0: object) -> Array:
        given = as_vectors("b", b, self._unknowns)
        guess = None if x0 is None else as_numbers("x0", x0)
        if guess is not None and guess.shape != given.shape:
            raise ValueError(f"x0 has the shape {guess.shape}, but b has {given.shape}")
        with self._turn() as handle, device_of(given):
            if guess is None:
                columns = Columns(self._dtype, given)
                x = columns.empty(self._unknowns)
            else:
                columns, flags = Columns(self._dtype, given, guess), flags | Flag.FIRST_GUESS
                x = columns.copy(guess)
            loads = columns.pack(given)
            arrays = with_leading_dimensions(loads, x)
            flags |= handle.hand_over(x)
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
                if self._kind is not None:
                    flags = handle.hand_over(values)
                    handle.call(library.mf_update_values, address(values), flags)
                    return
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
        return self._alike(A, options)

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

    def inverse_entries(self, pattern: SparseMatrix | None = None) -> Any:
        """A⁻¹ at the stored entries of a sparse matrix, by default A, as CSR. It is CuPy's if that
        matrix is. Entries in the pattern of the factors cost a few factorizations together, and
        the others a solve for each of their columns."""
        with self._turn():
            assert self._pattern is not None
            places, order = (
                (self._pattern, self._entry_order)
                if pattern is None
                else self._parts_of(pattern)[::2]
            )
            inverse = places.assembled(np.ones(len(places.places()[0]), self._dtype))
            inverse.data = self._inverse_at(expanded(inverse.indptr), inverse.indices)
        if places.gpu is None:
            return (
                importlib.import_module("scipy.sparse").csr_matrix(inverse)
                if order.is_legacy
                else inverse
            )
        with importlib.import_module("cupy").cuda.Device(places.gpu):
            return importlib.import_module("cupyx.scipy.sparse").csr_matrix(inverse)

    def _inverse_at(self, row: NDArray[Any], column: NDArray[Any]) -> NDArray[Any]:
        row, column = (as_indices("pattern", each) + self._handle.base for each in (row, column))
        values = np.empty(len(row), self._dtype)
        arrays = map(address, (row, column, values))
        self._handle.call(library.mf_inverse_entries, len(values), *arrays, 0, watched=True)
        return values

    def _transposed_inverse(self, like: Array) -> Array:
        """The entries of A⁻ᵀ in the order of these values, and in their memory."""
        with self._turn() as handle:
            entries = np.empty(like.shape, self._dtype)
            handle.call(
                library.mf_inverse_entries, len(like), None, None, address(entries), Flag.TRANSPOSE
            )
            return module_of(like).asarray(entries)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the matrix and its factors for `load`. The file appears whole or not at all."""
        with self._turn() as handle:
            handle.call(library.mf_save, _as_path(path), watched=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the saved file, the options, and the order of the matrix's values."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "factors"))
            state = {name: vars(self)[name] for name in ("_storage", "_pattern", "_entry_order")}
            return _unpickle, (path.read_bytes(), self._handle.options), state

    def estimate_condition(self) -> float:
        """The 2-norm condition number of the equilibrated matrix, from below, by three solves.

        For a singular matrix it is that outside the null space, or infinite if the null space is
        too large for the solves to leave out.
        """
        with self._turn() as handle:
            condition = ctypes.c_double()
            handle.call(library.mf_estimate_condition, ctypes.byref(condition))
            return condition.value


def _as_path(path: str | os.PathLike[str]) -> bytes:
    if b"\0" in (encoded := os.fsencode(path)):
        raise ValueError("the path has a null character")
    return encoded


def load(path: str | os.PathLike[str], **options: Option) -> Factorization:
    """The factors that `Factorization.save`, the command or `mf_save` wrote. The options are those
    of `factorize`. New values are for the sorted CSR matrix, or for its lower triangle if one
    triangle was stored, and take a new analysis."""
    factors = Factorization(Handle(options), Storage())
    with factors._closing_on_failure(), factors._handle.turn():
        factors._handle.call(library.mf_load, _as_path(path), watched=True)
        parts, factors._storage = loaded_matrix(factors._handle)
        factors._take_pattern(parts)
        factors._factored = True
    return factors


def _unpickle(saved: bytes, options: dict[str, Option]) -> Factorization:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "factors")).write_bytes(saved)
        return load(path, **options)
