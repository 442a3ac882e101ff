"""What the caller has said of a matrix, and under which flags the library may then take it."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from ._arrays import Array
from ._library import Flag
from ._matrix import Pattern

Triangle = Literal["lower", "upper"]

# Sums that agree to this share are worth showing to the library, whose own test decides.
_NEARLY = 1e-4


def is_refusal_of_symmetry(error: ValueError) -> bool:
    return "the matrix is not symmetric" in str(error) or "the matrix is not Hermitian" in str(
        error
    )


def _imaginary_parts_cancel(values: Array) -> bool:
    return bool(abs(values.imag.sum()) <= _NEARLY * abs(values.imag).sum())


def _looks_like(kind: int, pattern: Pattern, values: Array) -> bool:
    """Whether the values, or those of a batch's first member, are about symmetric or Hermitian."""
    first = values if values.ndim == 1 else values[0]
    if kind & Flag.HERMITIAN and not _imaginary_parts_cancel(first):
        return False
    matrix = pattern.assembled(first)
    skew = abs(matrix - (matrix.conj() if kind & Flag.HERMITIAN else matrix).T).sum()
    return not skew > 128 * np.finfo(values.dtype).eps * abs(matrix).sum()


class Storage(NamedTuple):
    """The matrix's one stored triangle, and whether it is Hermitian; None where not said."""

    triangle: Triangle | None = None
    hermitian: bool | None = None

    @property
    def is_symmetric(self) -> bool:
        """Whether the caller has ruled out an LU."""
        return self.triangle is not None or bool(self.hermitian)

    def check(self, pattern: Pattern) -> None:
        """Refuses a pattern that does not fit what was said."""
        if self.triangle is None:
            return
        if self.triangle not in ("lower", "upper"):
            raise ValueError(f'triangle is "lower", "upper" or None, not {self.triangle!r}')
        if pattern.of_elements:
            raise ValueError("elements are whole, and do not go with triangle")
        if pattern.dtype.kind == "c" and self.hermitian is None:
            raise ValueError(
                "one triangle of a complex matrix needs hermitian=True or hermitian=False"
            )
        row, column = pattern.places()
        outside = np.flatnonzero(column > row if self.triangle == "lower" else column < row)
        if len(outside):
            raise ValueError(
                f"A({row[outside[0]]},{column[outside[0]]}) is stored, but is outside the "
                f"{self.triangle} triangle; scipy.sparse.tri{self.triangle[0]}(A) leaves it out"
            )

    def kinds(self, pattern: Pattern, values: Array, analyzed: int | None) -> list[int]:
        """The flags under which the library may accept these values, in the order to try them. It
        refuses a wrong kind before it orders, and a change of kind costs a new analysis."""
        is_complex = values.dtype.kind == "c"
        symmetric, hermitian = (Flag.COMPLEX, Flag.HERMITIAN) if is_complex else (0, 0)
        if self.triangle is not None:
            return [hermitian if self.hermitian else symmetric]
        general = symmetric | Flag.UNSYMMETRIC
        symmetric, hermitian = symmetric | Flag.FULL, hermitian | Flag.FULL
        if self.hermitian:
            return [hermitian]
        may_be_hermitian = is_complex and self.hermitian is None
        # That analysis takes any values, and finds out by itself if they are symmetric.
        if analyzed == general and not (
            may_be_hermitian and _looks_like(hermitian, pattern, values)
        ):
            return [general]
        special = [symmetric]
        if may_be_hermitian:
            special.insert(0 if _imaginary_parts_cancel(values) else 1, hermitian)
        if values.ndim > 1 and analyzed is None:  # a batch is refused only once it is ordered
            special = [kind for kind in special if _looks_like(kind, pattern, values)]
        return [*sorted(special, key=lambda kind: kind != analyzed), general]
