"""The factorizations that `mfsolve.torch` and `mfsolve.jax` keep between calls.

Their functions take a matrix and return no object, so factors are found again by their values, and
an analysis by its pattern.
"""

from __future__ import annotations

import dataclasses
import threading
import weakref
from collections.abc import Mapping
from typing import Union

from ._arrays import Array, module_of
from ._batch import Batch
from ._factorization import Factorization
from ._handle import Handle
from ._matrix import Pattern
from ._storage import Storage
from ._values import EntryOrder, Parts

Options = Mapping[str, Union[str, bool, int, float]]

# Beyond either limit the oldest are reused or dropped. The newest stays, whatever its size.
MOST_KEPT = 16
MOST_BYTES = 1 << 30

# Its holder may use what `factors_of` returns. The frameworks call from threads of their own.
lock = threading.RLock()


class Claim:
    """While it lives, the factors that it was last shown with stay as they are."""

    kept: _Kept | None = None


@dataclasses.dataclass(eq=False)
class _Kept:
    factors: Factorization | Batch
    values: Array
    options: Options
    family: object  # the same for all that have one pattern, number of members and set of options
    claims: weakref.WeakSet[Claim] = dataclasses.field(default_factory=weakref.WeakSet)
    awaits_backward: bool = False  # for a caller that cannot hold a claim
    size: float = 0  # in bytes

    def has(self, values: Array) -> bool:
        return bool(module_of(values).array_equal(self.values, values))


_recent: list[_Kept] = []  # the oldest first


def clear_cache() -> None:
    """Frees the analyses and the factors that are kept between calls."""
    with lock:
        _recent.clear()


def _family_of(pattern: Pattern, values: Array, options: Options) -> list[_Kept]:
    for kept in reversed(_recent):
        fits = kept.options == options and kept.values.shape == values.shape
        if fits and pattern.equals(kept.factors._pattern):
            return [each for each in _recent if each.family is kept.family]
    return []


def _is_over(more: list[_Kept]) -> bool:
    both = _recent + more
    return len(both) > MOST_KEPT or sum(kept.size for kept in both) > MOST_BYTES


def _factor(pattern: Pattern, values: Array, options: Options, family: list[_Kept]) -> _Kept:
    """Reuses the memory of idle factors, or else the analysis of busy ones."""
    if not family:
        parts = Parts(pattern, values, EntryOrder(values.shape[-1]))
        kind = Factorization if values.ndim == 1 else Batch
        return _Kept(kind(Handle(options), Storage())._start(parts), values, options, object())
    free = [kept for kept in family if not kept.claims]
    idle = [kept for kept in free if not kept.awaits_backward]
    spare = idle or (free if _is_over(family[-1:]) else [])
    if not spare:
        return _Kept(family[-1].factors._alike(values, {}), values, options, family[-1].family)
    _recent.remove(spare[0])  # for good, should this fail
    spare[0].factors.refactor(values)
    return _Kept(spare[0].factors, values, options, spare[0].family)


def factors_of(
    pattern: Pattern, values: Array, options: Options, claim: Claim | None, is_backward: bool
) -> Factorization | Batch:
    """The factors for a vector of values, or for the rows of a matrix of them."""
    kept = claim.kept if claim else None
    if kept is None or not kept.has(values):
        family = _family_of(pattern, values, options)
        kept = next((each for each in reversed(family) if each.has(values)), None)
        kept = kept or _factor(pattern, values.copy(), options, family)
    if claim:
        claim.kept = kept
        kept.claims.add(claim)
    kept.awaits_backward = claim is None and not is_backward
    if not kept.size:
        statistics = kept.factors.statistics
        kept.size = statistics.get("host_bytes", 0) + statistics.get("gpu_bytes", 0)
    _recent[:] = [*(each for each in _recent if each is not kept), kept]
    while len(_recent) > 1 and _is_over([]):
        del _recent[0]
    return kept.factors
