"""Computing with torch: threads, memory, and the quickest matrix product on each device."""

import ctypes
import platform
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor

CPU = torch.device("cpu")
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}

# On x86, torch gives fp32 products to MKL, which runs at half of oneDNN's speed on recent AMD
# processors. oneDNN is in the same wheel, and chooses its kernels by instruction set alone.
HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise") and platform.machine() in (
    "x86_64",
    "AMD64",
)
BLOCK = 1 << 20
"""The number of values of a temporary result that fit in cache."""
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
HOST_THREADS = 8

Job = TypeVar("Job")
Result = TypeVar("Result")


def product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """a @ b + bias for each model: [models, m, k] @ [models, k, n] + [models, 1, n]."""
    if a.shape[0] > 1:
        return torch.bmm(a, b) if bias is None else torch.baddbmm(bias, a, b)
    linear = _onednn_linear if _suits_onednn(a) else torch.nn.functional.linear
    return linear(a, b[0].T, None if bias is None else bias[0, 0])


def transposed_product(a: Tensor, b: Tensor, out: Tensor) -> None:
    """Write aᵀ @ b for each model into part of a flat buffer."""
    if a.shape[0] > 1:
        torch.bmm(a.mT, b, out=out)
    elif _suits_onednn(a):
        # oneDNN needs aᵀ laid out anew. A channel shuffle is torch's vectorised transposition.
        _, rows, columns = a.shape
        as_channels = a.reshape(1, 1, 1, -1).permute(0, 3, 1, 2)
        transposed = torch.channel_shuffle(as_channels, rows).reshape(columns, rows)
        # It also returns new memory, so its result is copied block by block while in cache.
        size = max(1, BLOCK // out.shape[2])
        for start in range(0, columns, size):
            block = slice(start, start + size)
            out[0, block] = _onednn_linear(transposed[block], b[0].T, None)
    else:
        torch.mm(a[0].T, b[0], out=out[0])


def _suits_onednn(a: Tensor) -> bool:
    return HAS_ONEDNN and a.is_cpu and a.dtype == torch.float32


def _onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    y: Tensor = torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
    return y


def free_bytes(device: str) -> int:
    """A GPU's free memory, with what torch has reserved but does not use."""
    unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + unused


def on_one_core(device: torch.device, most_threads: int = 1) -> bool:
    """Whether compiled loops, which use a single core, may stand in for torch's operations."""
    if device.type != "cpu" or torch.get_num_threads() > most_threads:
        return False
    from numba import config

    return not config.DISABLE_JIT


def as_array(tensor: Tensor) -> Any:
    """The same memory, for compiled loops. They take bf16 as uint16."""
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def all_threads() -> int:
    """Torch's choice, but no more than a container's quota or a job's share of the cores."""
    from loky import cpu_count

    return min(torch.get_num_threads(), int(cpu_count()))


def is_gpu(device: torch.device) -> bool:
    """This includes torch's `meta` device, on which the GPU step's operations are counted."""
    return device.type != "cpu"


def for_each_model(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Do the jobs in several threads, so that a GPU does not wait for one core."""
    if len(jobs) < 2:
        return list(map(work, jobs))
    with ThreadPoolExecutor(HOST_THREADS) as pool:
        return list(pool.map(work, jobs))


def ahead(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int = HOST_THREADS
) -> Iterator[Result]:
    """The results in order, from threads that keep a few jobs ahead of the reader."""
    begun: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            begun.append(pool.submit(work, job))
            if len(begun) > threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from returning each step's tensors to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 256 << 20)


class _FullPrecision:
    """Left to itself, cuDNN rounds a recurrent layer's fp32 to ten bits.

    The switch serves the whole process, so only the last thread to leave may put it back.
    """

    def __init__(self) -> None:
        self._lock, self._undo, self._users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(torch.backends.cudnn.flags(enabled=True, allow_tf32=False))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


_full_precision = _FullPrecision()


@contextmanager
def computing(threads: int) -> Iterator[None]:
    """Run without autograd on so many threads, and raise `MemoryError` if a GPU's runs out."""
    _keep_freed_memory()
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.inference_mode(), _full_precision:
            yield
    except torch.OutOfMemoryError as error:
        raise MemoryError(str(error)) from None
    finally:
        torch.set_num_threads(before)
