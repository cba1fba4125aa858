"""How long trials will take here, from a short run of each learner."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from wuglab.design.draw import words_of
from wuglab.design.model import Design
from wuglab.design.stimuli import Stimuli, StringStimuli, make_stimuli
from wuglab.learners.sources import users_code
from wuglab.sweep.engines.local import Machine
from wuglab.sweep.engines.packing import share_out
from wuglab.sweep.fits import Fit, Shape
from wuglab.sweep.measurements import Learning, train

_SAMPLE_SECONDS = 2.0
_GPU_SAMPLE_SECONDS = 5.0
_SAMPLE_STACK = 8


def calibrated(design: Design, fits: Sequence[Fit], machine: Machine) -> list[Fit]:
    """The fits, with costs scaled by how each learner's typical fit fares when shortened."""
    by_learner = defaultdict(list)
    for fit in fits:
        by_learner[fit.first.variant.name].append(fit)
    scales = {}
    for name, group in by_learner.items():
        typical = sorted(group, key=lambda fit: fit.cost)[len(group) // 2]
        on_gpu = machine.gpus and typical.first.variant.stacks
        device, stack = (machine.gpus[0], min(len(group), _SAMPLE_STACK)) if on_gpu else ("cpu", 1)
        with users_code(f"learners.{name} failed on a shortened trial"):
            scales[name] = _seconds(design, typical, device, stack, machine.threads) / typical.cost
    return [fit._replace(cost=fit.cost * scales[fit.first.variant.name]) for fit in fits]


def duration(design: Design, fits: Sequence[Fit], machine: Machine) -> float:
    """Seconds until the last worker ends."""
    for_gpus, for_cores = machine.queues(design, fits)
    shares = share_out(for_gpus, len(machine.gpus)) + share_out(for_cores, machine.cores)
    longest = max((sum(batch.cost for batch in share) for share in shares), default=0.0)
    return longest + _inventing(design, fits) / machine.cores


def _inventing(design: Design, fits: Sequence[Fit]) -> float:
    """Seconds to make the pools' words, once for all the fits that share them."""
    draws = {(fit.first.data.sizes, fit.first.data.seed) for fit in fits}
    words = {draw: sum(size for _, size in draw[0]) for draw in draws}
    if not any(words.values()):
        return 0.0
    largest, start = max(words, key=words.__getitem__), time.perf_counter()
    words_of.__wrapped__(design, *largest)
    return (time.perf_counter() - start) * sum(words.values()) / words[largest]


def _seconds(design: Design, fit: Fit, device: str, size: int, threads: int) -> float:
    """A whole fit's time, extrapolated from a part of it by the learner's own cost model."""
    trial = fit.first
    words_of(design, trial.data.sizes, trial.data.seed)  # `_inventing` counts these.
    start = time.perf_counter()
    stimuli = make_stimuli.__wrapped__(design, trial.data)
    drawing, learner = time.perf_counter() - start, trial.variant.build()

    def run(share: float) -> tuple[float, float]:
        repetitions = max(1, round(trial.repetitions * share))
        types = min(trial.data.types, round(trial.data.types * trial.repetitions * share) + 2)
        part = _shortened(stimuli, types, share)
        short = trial._replace(repetitions=repetitions, after=repetitions)
        stack = [Learning([short], part) for _ in range(size)]
        start = time.perf_counter()
        train(stack, device, threads)
        for each in stack:
            each.finish()
        seconds = (time.perf_counter() - start) / size
        return seconds, Shape.of(part).learning(learner, types, repetitions)

    run(0)  # Loads the learner's libraries, which a worker does only once.
    share = min(1, _SAMPLE_SECONDS / fit.cost)
    seconds, modelled = run(share)
    # On a GPU, so short a sample is mostly set-up and the check of the device.
    while device != "cpu" and share < 1:
        seconds, modelled = run(share := min(1, 4 * share))
        if seconds * size > _GPU_SAMPLE_SECONDS:
            break
    whole = Shape.of(stimuli).learning(
        learner, trial.data.types, trial.repetitions, len(fit.trials)
    )
    return drawing + seconds * whole / modelled


def _shortened(stimuli: Stimuli, types: int, share: float) -> Stimuli:
    def first(count: int) -> slice:
        return slice(max(1, round(count * share)))

    if not isinstance(stimuli, StringStimuli):
        lexicon = replace(stimuli.lexicon, words=stimuli.lexicon.words[:types])
        return replace(stimuli, lexicon=lexicon)
    training = stimuli.training
    frequencies = training.frequencies and training.frequencies[:types]
    return StringStimuli(
        replace(training, items=training.items[:types], frequencies=frequencies),
        {name: pairs[first(len(pairs))] for name, pairs in stimuli.tests.items()},
    )
