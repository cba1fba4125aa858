"""A CPU that behaves as a CUDA card does where graphs are concerned."""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from wuglab.learners.neural import trainer
from wuglab.learners.neural.gpu import check, cuda


def tensors(*values):
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


class Graph(TorchDispatchMode):
    """Keeps the operations with their memory and their scalars. A capture leaves no effect."""

    def __init__(self):
        super().__init__()
        self.calls, self.overwritten, self.replays = [], [], 0

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        kwargs = kwargs or {}
        if any(name in str(operation) for name in ("scalar_dense", "item", "nonzero", "lift")):
            raise RuntimeError(f"{operation} is not permitted when a stream is capturing")
        schema = operation._schema.arguments
        given = dict(zip((each.name for each in schema), args, strict=False)) | kwargs
        for each in schema:
            if each.alias_info and each.alias_info.is_write:
                self.overwritten += [(t, t.clone()) for t in tensors(given.get(each.name))]
        result = operation(*args, **kwargs)
        self.calls.append((operation, args, kwargs, result))
        return result

    def replay(self):
        self.replays += 1
        for operation, args, kwargs, result in self.calls:
            for kept, new in zip(tensors(result), tensors(operation(*args, **kwargs)), strict=True):
                if kept.data_ptr() != new.data_ptr():
                    kept.copy_(new)

    def pool(self):
        return 1


def pretend(monkeypatch):
    """Train on the CPU by the GPU's path. Returns the list to which each graph is added."""
    graphs = []

    @contextmanager
    def capture(graph, pool, stream, capture_error_mode):
        graphs.append(graph)
        try:
            with graph:
                yield
        finally:
            for tensor, before in reversed(graph.overwritten):
                tensor.copy_(before)

    def stream(*_, **__):
        return SimpleNamespace(synchronize=lambda: None)

    stand_ins = {"CUDAGraph": Graph, "graph": capture, "Stream": stream, "current_stream": stream}
    stand_ins |= dict.fromkeys(["stream", "device", "synchronize"], lambda *_: nullcontext())
    seen = vars(torch) | {"cuda": SimpleNamespace(**stand_ins)}
    monkeypatch.setattr(cuda, "torch", SimpleNamespace(**seen))
    monkeypatch.setattr(cuda, "is_card", lambda _: True)
    monkeypatch.setattr(cuda, "_urgent_stream", stream)
    monkeypatch.setattr(torch.Tensor, "pin_memory", torch.Tensor.clone)
    monkeypatch.setattr(trainer, "is_gpu", lambda _: True)
    monkeypatch.setattr(check, "_trusted", {})
    return graphs
