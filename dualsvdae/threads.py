"""Share array work among the cores. NumPy, SciPy and Arrow let other threads run while they compute."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import cached_property
from typing import TypeVar

import pyarrow as pa
from threadpoolctl import threadpool_limits

Part = TypeVar("Part")
T = TypeVar("T")


def in_threads(
    work: Callable[[Part], T], parts: Iterable[Part], checkpoint: Callable[[], None] = lambda: None
) -> list[T]:
    """`work` on each part, in their order. It may ask nothing of other ranks, as threads keep no order.

    `checkpoint` is called after each part, in the caller's thread, and may raise to drop the rest.
    """
    parts, found, context = list(parts), [], copy_context()  # which has NumPy's error state
    pool = ThreadPoolExecutor(pa.cpu_count())
    try:
        for one in (pool.map if len(parts) > 1 else map)(lambda part: context.copy().run(work, part), parts):
            found.append(one)
            checkpoint()
    finally:
        pool.shutdown(cancel_futures=True)
    return found


@contextmanager
def serial_blas() -> Iterator[None]:
    """Around work that is itself shared among threads, with which those of BLAS would compete."""
    with threadpool_limits(1, "blas"):
        yield


def slices(length: int, step: int) -> list[slice]:
    """Consecutive ones that cover `length`; at least one, so that their results can be joined."""
    return [slice(start, min(start + step, length)) for start in range(0, max(length, 1), step)]


class unlocked_property(cached_property[T]):
    """Python 3.11's `cached_property` has one lock for all instances, so their threads would take turns."""

    def __init__(self, function: Callable[..., T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
