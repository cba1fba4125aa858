"""Pinned memory, streams and graphs. On a device other than a card, none of them is used."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor

Work = Callable[[], None]

_not_capturing = threading.Lock()
"""Keeps a thread that scores off the card while a graph is captured."""


def is_card(device: torch.device) -> bool:
    """Whether it is a real CUDA device. Torch's fake tensors name one, but hold no values."""
    return device.type == "cuda" and has_values(device)


def has_values(device: torch.device) -> bool:
    return torch.empty(0, device=device).untyped_storage().device.type != "meta"


def pinned(host: Tensor, device: torch.device) -> Tensor:
    """A copy that uploads with no waiting. Torch reuses its memory only after the uploads end."""
    if not is_card(device):
        return host
    with torch.cuda.device(device):
        return host.pin_memory()


def wait_for(device: torch.device) -> None:
    """Wait until this thread's work on the device is done, so that another stream may read it."""
    if is_card(device):
        torch.cuda.current_stream(device).synchronize()


@contextmanager
def beside_training(device: torch.device) -> Iterator[None]:
    """Compute on a stream of its own, and so not behind the steps that a trainer has queued."""
    if not is_card(device):
        yield
        return
    with _not_capturing, torch.cuda.stream(stream := _urgent_stream(device)):
        try:
            yield
        finally:
            stream.synchronize()


@cache
def _urgent_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device, priority=-1)  # type: ignore[no-untyped-call]


class Graphs:
    """Does some work, and thereafter replays its kernels with one call.

    The work must keep to the same memory and shapes, wait for no value, and leave its results in
    tensors that were there before. The graphs can then share their temporary memory.
    """

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._graphs: dict[Work, torch.cuda.CUDAGraph] = {}
        self._stream = torch.cuda.Stream(device) if is_card(device) else None  # type: ignore[no-untyped-call]

    def run(self, work: Work) -> None:
        if work in self._graphs:
            self._graphs[work].replay()
        elif self._stream is None:
            work()
        else:
            with _not_capturing, torch.cuda.device(self.device):
                self._run_and_capture(work, self._stream)

    def clear(self) -> None:
        """Drop all the graphs. Dropping one would free cuBLAS's workspace, which they share."""
        wait_for(self.device)
        self._graphs.clear()

    def _run_and_capture(self, work: Work, stream: torch.cuda.Stream) -> None:
        """The real work is the warm-up that a capture needs. The capture itself runs nothing."""
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            try:
                work()
            finally:
                stream.synchronize()
            graph = torch.cuda.CUDAGraph()
            pool = next((other.pool() for other in self._graphs.values()), None)
            try:
                with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
                    work()
                self._graphs[work] = graph
            except torch.OutOfMemoryError:
                raise
            except RuntimeError as error:
                self._graphs.clear()
                self._stream, why = None, str(error).partition("\n")[0]
                logging.getLogger("wuglab").warning(
                    f"Warning: {self.device} could not record a CUDA graph, so training goes on "
                    f"more slowly without one. Torch says: {why}"
                )
