"""Grouping fits into batches, and batches into equal shares of work."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from wuglab.sweep.engines.worker import Batch
from wuglab.sweep.fits import Fit
from wuglab.sweep.given import Given, Materials

_BATCH_SECONDS = 0.25
"""Quick fits travel together, so that sending them costs little beside running them."""
_SECONDS_A_LISTED_ITEM = 1e-4
"""A batch carries its design, so a design with long lists takes longer batches."""
FULL_STACK = 128
"""The most models that a built-in learner trains at once."""


def make_batches(
    design: Materials,
    fits: Sequence[Fit],
    device: str,
    workers: int,
    threads: int = 1,
    stacks: int = 1,
) -> list[Batch]:
    """Batches for some workers, longest first. One for a GPU holds up to so many `stacks`."""
    on_gpu, on_cpu = by_device(fits, device != "cpu")
    listed = 0 if isinstance(design, Given) else sum(1 for _ in design.generators())
    enough = max(_BATCH_SECONDS, _SECONDS_A_LISTED_ITEM * listed)
    batches = [Batch(design, run, device) for run in _alike(on_gpu, workers, stacks * FULL_STACK)]
    batches += [Batch(design, run, "cpu", threads) for run in _runs(on_cpu, workers, enough)]
    if isinstance(design, Given):
        batches = [b._replace(design=design.only(f.first.data for f in b.fits)) for b in batches]
    return sorted(batches, key=lambda batch: -batch.cost)


def by_device(fits: Sequence[Fit], has_gpu: bool) -> tuple[list[Fit], list[Fit]]:
    """The fits for a GPU, and those for the cores."""
    on_gpu = [fit for fit in fits if has_gpu and fit.first.variant.stacks]
    return on_gpu, [fit for fit in fits if not (has_gpu and fit.first.variant.stacks)]


def _alike(fits: Sequence[Fit], workers: int, most: int) -> Iterator[list[Fit]]:
    """Fits of equal settings, longest first, so that the models of a stack end close together."""
    alike = defaultdict(list)
    for fit in sorted(fits, key=lambda fit: (-fit.cost, fit.first.data)):
        alike[fit.first.variant.training_digest].append(fit)
    for group in alike.values():
        # Dealt like cards, the shares of a group take equally long.
        shares = math.ceil(len(group) / math.ceil(len(fits) / workers))
        for share in (group[start::shares] for start in range(shares)):
            yield from (share[start : start + most] for start in range(0, len(share), most))


def _runs(fits: Sequence[Fit], workers: int, enough: float) -> Iterator[list[Fit]]:
    budget = min(enough, sum(fit.cost for fit in fits) / (4 * workers))
    run: list[Fit] = []
    cost = 0.0
    # Quick fits are ordered to share their words and stimuli, which a worker keeps for a while.
    for fit in sorted(fits, key=lambda f: (-max(f.cost, budget), f.first.data.seed, f.first.data)):
        if run and cost + fit.cost > budget:
            yield run
            run, cost = [], 0.0
        run.append(fit)
        cost += fit.cost
    if run:
        yield run


def share_out(batches: Sequence[Batch], workers: int) -> list[list[Batch]]:
    """Give each batch, longest first, to the worker with the least to do. No share is empty."""
    shares: list[list[Batch]] = [[] for _ in range(min(workers, len(batches)))]
    loads = [(0.0, index) for index in range(len(shares))]
    for batch in sorted(batches, key=lambda batch: -batch.cost):
        load, index = heapq.heappop(loads)
        shares[index].append(batch)
        heapq.heappush(loads, (load + batch.cost, index))
    return shares
