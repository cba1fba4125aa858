"""A run's whole state in one file. Its random draws need none: they follow from the step."""

from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from wuglab.core.errors import InputError
from wuglab.io.output import write_atomically
from wuglab.learners.neural.trainer import Trainer
from wuglab.learners.neural.weights import read_tensors


def save(path: Path, trainer: Trainer[Any]) -> None:
    """Write the state after the last step."""
    state = {name: tensor.cpu().contiguous() for name, tensor in _state(trainer).items()}
    write_atomically(path, safetensors.torch.save(state))


def restore(path: Path, trainer: Trainer[Any]) -> None:
    """Put a new trainer in the state that was saved."""
    try:
        saved = read_tensors(path)
    except InputError as error:
        raise InputError(f"{error} Delete it to start afresh.") from None
    trainer.step = saved["losses"].shape[-1] if "losses" in saved else 0
    for name, tensor in _state(trainer, to_write=True).items():
        if name not in saved or saved[name].shape != tensor.shape:
            raise InputError(f"{path} is not a checkpoint of this run. Delete it to start afresh.")
        tensor.copy_(saved[name])


def _state(trainer: Trainer[Any], to_write: bool = False) -> dict[str, Tensor]:
    stack = trainer.state(to_write)
    return {
        "weights": stack.exact,
        "mean": stack.mean,
        "square": stack.square,
        "losses": trainer.losses[:, : trainer.step],
    }
