"""Independent jobs on one core, on several, or on a Dask cluster, with the same results in the same order."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from itertools import islice

lazy import distributed
lazy import joblib

from netcat.core.errors import BadInput, NetcatError
from netcat.core.messages import format_value

PREFETCH_ITEMS_PER_WORKER = 8
CONNECTION_TIMEOUT_SECONDS = 10


def batch_by_weight[Item](
    items: Iterable[Item], size: int, weight: Callable[[Item], int] | None = None
) -> Iterator[list[Item]]:
    """Group consecutive items into lists.

    Args:
        items: The items, which are read lazily.
        size: The total weight at which a list is complete.
        weight: The weight of an item; 1 by default.

    >>> list(batch_by_weight("abcde", 2))
    [['a', 'b'], ['c', 'd'], ['e']]
    """
    batch = []
    total_weight = 0
    for item in items:
        batch.append(item)
        total_weight += 1 if weight is None else weight(item)
        if total_weight >= size:
            yield batch
            batch = []
            total_weight = 0
    if batch:
        yield batch


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int = 1
) -> Iterator[Result]:
    """Yield ``function(item)`` for each item, in order.

    Args:
        function: A picklable function.
        items: The items. An iterator is read only a few items per worker ahead, so it may be infinite.
        jobs: The number of processes, or -1 for one per core. Ignored if joblib's Dask backend is active.

    >>> list(map_in_parallel(abs, [-1, 2]))
    [1, 2]
    """
    if jobs == 0:
        raise BadInput("jobs must be a positive number of processes, or -1 for one per core, got 0")
    if _is_dask_backend_active():
        jobs = -1
    elif jobs == 1:
        yield from map(function, items)
        return

    worker_count = max(joblib.effective_n_jobs(jobs), 1)
    window_size = None if isinstance(items, Sized) else PREFETCH_ITEMS_PER_WORKER * worker_count
    items = iter(items)
    pool = joblib.Parallel(
        jobs,
        return_as="generator",
        pre_dispatch="all",
        batch_size=1,
        max_nbytes=None,
        initializer=gc.set_threshold,  # Workers inherit this process's collector settings.
        initargs=gc.get_threshold(),
    )
    with pool:
        window = list(islice(items, window_size))
        while window:
            try:
                results = pool([joblib.delayed(function)(item) for item in window])
                window = list(islice(items, window_size))  # Read ahead while the workers are busy.
                yield from results
            except BrokenExecutor:
                raise NetcatError("a worker process was terminated, possibly for lack of memory") from None


def _is_dask_backend_active() -> bool:
    """Return whether ``joblib.parallel_config(backend="dask")`` is in effect, without importing anything."""
    if "joblib" not in sys.modules or "distributed" not in sys.modules:
        return False
    backend, _ = joblib.parallel.get_active_backend()
    return isinstance(getattr(backend, "client", None), distributed.Client)


@contextmanager
def use_cluster(address: str | None) -> Iterator[None]:
    """Send the parallel work of the block to a Dask cluster.

    Args:
        address: The address of the scheduler, or ``None`` to work locally.
    """
    if address is None:
        yield
        return
    try:
        client = distributed.Client(address, timeout=CONNECTION_TIMEOUT_SECONDS)
    except ImportError:
        raise BadInput("a cluster requires Dask: pip install 'netcat-grammar[cluster]'") from None
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"there is no Dask scheduler at address {format_value(address)}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield
