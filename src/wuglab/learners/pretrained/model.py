"""What is known of a model before its weights are loaded: its kind, tokenizer and limit."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from wuglab.core.errors import InputError
from wuglab.learners.neural.run_folder import RECORD_FILE
from wuglab.learners.neural.tokenizer import SubwordTokenizer
from wuglab.learners.pretrained.files import ModelFiles, fetch_weights, require_transformers

if TYPE_CHECKING:
    from wuglab.learners.neural.scoring import Markers
    from wuglab.learners.pretrained.network import LoadedNetwork


@dataclass(frozen=True, eq=False)
class SavedModel:
    files: ModelFiles
    native: bool
    """Whether wuglab runs it without transformers."""
    causal: bool
    tokenizer: SubwordTokenizer
    markers: "Markers"
    unknown: int | None
    """The piece that stands for text which the tokenizer cannot spell."""
    max_pieces: int
    """The longest input, counting its markers."""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.files.name

    @property
    def trained_here(self) -> bool:
        """Whether `wuglab train` made it."""
        return (self.files.folder / RECORD_FILE).is_file()

    @property
    def marker_count(self) -> int:
        """A causal model's input has a start, and a masked one's an end too."""
        return 1 if self.causal else 2

    def check_length(self, pieces: int, source: str) -> None:
        if (length := pieces + self.marker_count) > self.max_pieces:
            markers = "start marker" if self.causal else "start and end markers"
            raise InputError(
                f"{source} has {length:,} pieces with its {markers}, but the limit of the model "
                f"{self.name} is {self.max_pieces:,}."
            )

    def load(self, device: str) -> "LoadedNetwork":
        """The weights, in fp32."""
        if self.native:
            from wuglab.learners.pretrained.native import load_native

            return load_native(self, device)
        from wuglab.learners.pretrained.stock_folder import load_stock

        return load_stock(self, device)


@lru_cache(maxsize=8)
def open_model(files: ModelFiles) -> SavedModel:
    """A hub model's weights are fetched only once the rest is known to be usable."""
    from wuglab.learners.pretrained.native import open_native

    if not (model := open_native(files)):
        kind = files.json("config.json").get("model_type")
        require_transformers(f"{files.name}, whose model_type is {kind!r},")
        from wuglab.learners.pretrained.stock_folder import open_stock

        model = open_stock(files)
    fetch_weights(files)
    return model
