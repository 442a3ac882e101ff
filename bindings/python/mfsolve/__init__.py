"""A sparse direct solver for square systems, on the cores and the GPU.

    x = mfsolve.spsolve(A, b)

    factors = mfsolve.factorize(A)
    x = factors.solve(b)

A is a sparse matrix of scipy or of CuPy. Symmetric values get L D Lᵀ, and others an LU.
"""

from ._batch import Batch, Inertias, factorize_batch
from ._elements import Elements
from ._errors import GpuError, InaccurateWarning, NotDefiniteError, SingularWarning, SolverWarning
from ._factorization import Factorization, load
from ._functions import factorize, spsolve
from ._library import library as _loaded
from ._schur import SchurComplement, schur_complement
from ._single import Inertia

__version__: str = _loaded.mf_version().decode()

__all__ = [
    "Batch",
    "Elements",
    "Factorization",
    "GpuError",
    "InaccurateWarning",
    "Inertia",
    "Inertias",
    "NotDefiniteError",
    "SchurComplement",
    "SingularWarning",
    "SolverWarning",
    "factorize",
    "factorize_batch",
    "load",
    "schur_complement",
    "spsolve",
]

# Tracebacks and pickles then have the names that last, not those of the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
