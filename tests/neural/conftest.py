import pytest


@pytest.fixture(params=[1, 2], ids=["one thread", "two threads"])
def threads(request, monkeypatch):
    """One thread trains by compiled loops, and several by torch."""
    import torch

    from wuglab.learners.neural.roberta import training

    monkeypatch.setattr(training, "OUTRUN_THREADS", 1)
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)
