"""RoBERTa models, masked or causal, on wuglab's own network. They need no transformers."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

from wuglab.core.errors import InputError
from wuglab.learners.neural.recipe import Recipe, TransformerRecipe
from wuglab.learners.neural.roberta import folder
from wuglab.learners.neural.roberta.network import LanguageModel
from wuglab.learners.neural.roberta.packing import NEVER
from wuglab.learners.neural.roberta.scoring import RobertaPredictor
from wuglab.learners.neural.roberta.shape import Model, Shape
from wuglab.learners.neural.roberta.training import Roberta
from wuglab.learners.neural.scoring import Markers
from wuglab.learners.neural.tokenizer import PAD, SPECIAL_PIECES, UNKNOWN, SubwordTokenizer
from wuglab.learners.neural.weights import Weights, copy_weights
from wuglab.learners.pretrained.files import ModelFiles
from wuglab.learners.pretrained.model import SavedModel
from wuglab.learners.pretrained.network import Trainable, Tree, trees


def open_native(files: ModelFiles) -> SavedModel | None:
    """The model, if its network and markers are RoBERTa's; otherwise None."""
    config = files.json("config.json")
    if any(config.get(key, value) != value for key, value in folder.ARCHITECTURE.items()):
        return None
    if "auto_map" in config or (files.folder / "vocab.txt").exists():
        return None
    backend = folder.read_tokenizer(files.folder)
    found = (backend.token_to_id(SPECIAL_PIECES[piece]) for piece in Markers())
    if len(markers := [piece for piece in found if piece is not None]) < len(Markers()):
        return None
    try:
        limit = config["max_position_embeddings"] - config.get("pad_token_id", PAD) - 1
    except (KeyError, TypeError):
        raise InputError(f"{files.name}/config.json has no 'max_position_embeddings'.") from None
    unknown, causal = backend.token_to_id(SPECIAL_PIECES[UNKNOWN]), bool(config.get("is_decoder"))
    tokenizer = SubwordTokenizer(backend)
    return SavedModel(files, True, causal, tokenizer, Markers(*markers), unknown, limit)


def load_native(saved: SavedModel, device: str) -> "NativeNetwork":
    dropout = saved.files.json("config.json").get("hidden_dropout_prob", 0.1)
    return NativeNetwork(folder.load(saved.files.folder, torch.device(device)).model, dropout)


class NativeNetwork(RobertaPredictor):
    branches = True

    def __init__(self, model: Model, dropout: float) -> None:
        super().__init__(model)
        self.dropout = dropout

    def remember(self, context: Sequence[int]) -> list[Tensor]:
        """Each layer's keys and values."""
        return self._read(next(trees([tuple(context)], len(context))), [0], None)[1]

    def tree_states(self, tree: Tree, nodes: Sequence[int], past: list[Tensor] | None) -> Tensor:
        return self._read(tree, nodes, past)[0]

    def trainable(self) -> Trainable:
        return Trainable(
            _FromSaved(Model(self.shape, self.flat), self.dropout),
            lambda flat: NativeNetwork(Model(self.shape, flat), self.dropout),
        )

    def _read(
        self, tree: Tree, nodes: Sequence[int], past: list[Tensor] | None
    ) -> tuple[Tensor, list[Tensor]]:
        earlier = past[0].shape[2] if past else 0
        attention: Any = _TreeAttention(self.shape, tree.hidden_from(earlier, self.device), past)
        weights = self.shape.layout().named(Weights(*[self.flat] * 3))
        network = LanguageModel(self.shape, weights)
        for layer in network.layers:
            layer.attention = attention
        # Only attention reads the rest of a packed batch.
        batch: Any = SimpleNamespace(
            ids=torch.tensor([tree.ids], device=self.device),
            positions=torch.tensor([tree.depths], device=self.device) + earlier,
            targets=torch.tensor(nodes, device=self.device),
        )
        return network.encode(batch), attention.seen


class _TreeAttention:
    """Stands in for each layer's attention in turn, and keeps the keys and values that it saw."""

    def __init__(self, shape: Shape, bias: Tensor, past: list[Tensor] | None) -> None:
        self.heads, self.bias, self.past = shape.heads, bias, past
        self.seen: list[Tensor] = []

    def forward(self, x: Tensor, *_: object) -> Tensor:
        parts = x.view(x.shape[1], 3, self.heads, -1).permute(1, 2, 0, 3)  # [3, heads, nodes, size]
        query, memory = parts[:1], parts[1:]
        if self.past:
            memory = torch.cat([self.past[len(self.seen)], memory], 2)
        self.seen.append(memory)
        key, value = memory[:1], memory[1:]
        y = torch.nn.functional.scaled_dot_product_attention(query, key, value, self.bias)
        return y.transpose(1, 2).flatten(2)


class _FromSaved(Roberta):
    """Starts from a model's weights."""

    def __init__(self, model: Model, dropout: float) -> None:
        recipe = TransformerRecipe if model.shape.causal else Recipe
        sizes = {
            key: size for key, size in model.shape._asdict().items() if key in recipe.model_fields
        }
        super().__init__(recipe.model_construct(dropout=dropout, **sizes))
        self.model = model

    def initialise(self, weights: Mapping[str, Tensor], vocabulary: int, rng: Generator) -> None:
        weights["pieces.bias"].fill_(NEVER)
        copy_weights(self.model.shape.layout().views(self.model.flat), weights)
