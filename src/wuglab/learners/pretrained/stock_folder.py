"""Opening a model with transformers, and refusing one that would not score as it was trained."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    MODEL_FOR_MASKED_LM_MAPPING_NAMES,
)

from wuglab.core.errors import InputError
from wuglab.learners.neural.scoring import Markers
from wuglab.learners.neural.tokenizer import SubwordTokenizer
from wuglab.learners.pretrained.files import ModelFiles
from wuglab.learners.pretrained.model import SavedModel
from wuglab.learners.pretrained.stock import StockNetwork

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_NO_CODE = "wuglab runs no code from a model's repository."
_POSITIONS_AFTER_PADDING = (
    "roberta",
    "camembert",
    "data2vec",
    "longformer",
    "mpnet",
    "xmod",
    "esm",
)
_OTHER_HEADS = ("Classification", "QuestionAnswering", "MultipleChoice")


def open_stock(files: ModelFiles) -> SavedModel:
    written = files.json("config.json")
    _check_config(files, written)
    with _loading(f"The configuration of {files.name}"):
        config = transformers.AutoConfig.from_pretrained(files.folder, **_LOCAL)
    kind = config.model_type
    causal = kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES or bool(written.get("is_decoder"))
    heads = written.get("architectures") or []
    if (
        config.is_encoder_decoder
        or (causal and kind not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES)
        or any(head.endswith(_OTHER_HEADS) for head in heads)
    ):
        raise InputError(
            f"{files.name} is a {', '.join(heads) or kind}, but should be a causal or a masked "
            "language model."
        )
    with _loading(f"The tokenizer of {files.name}"):
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(files.folder, **_LOCAL)
    backend = getattr(tokenizer, "backend_tokenizer", None)
    # With no files, transformers makes a tokenizer of special pieces alone.
    if backend is None or len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
        raise InputError(
            f"{files.name} has no tokenizer that wuglab reads, such as tokenizer.json."
        )
    backend.no_truncation()
    backend.no_padding()
    if hasattr(backend.model, "dropout"):
        backend.model.dropout = None
    text = config.get_text_config()
    own_code = f"{files.name} comes with its own code, but ran as transformers' {kind} model."
    return SavedModel(
        files,
        native=False,
        causal=causal,
        tokenizer=SubwordTokenizer(backend),
        markers=_markers(files, tokenizer, text, causal),
        unknown=tokenizer.unk_token_id,
        max_pieces=_limit(text, tokenizer),
        notes=(own_code,) * ("auto_map" in written),
    )


def load_stock(saved: SavedModel, device: str) -> StockNetwork:
    auto: Any = (
        transformers.AutoModelForCausalLM if saved.causal else transformers.AutoModelForMaskedLM
    )
    with _loading(f"The weights of {saved.name}"), torch.inference_mode(False):
        module, report = auto.from_pretrained(
            saved.files.folder,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            **_LOCAL,
        )
        module.to(device).eval()
    # transformers fills in whatever it does not find at random, and only warns.
    if random := sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}):
        raise InputError(
            f"{saved.name} is not a whole {type(module).__name__}: {len(random):,} weight(s), such "
            f"as {random[0]}, are missing or do not have the size that config.json gives."
        )
    network = StockNetwork(module, saved.causal, saved.markers.start)
    if network.vocabulary < saved.tokenizer.size - len(
        saved.tokenizer.backend.get_added_tokens_decoder()
    ):
        raise InputError(
            f"The tokenizer of {saved.name} does not fit the model: it has "
            f"{saved.tokenizer.size:,} pieces, and the model {network.vocabulary:,}."
        )
    if saved.causal and network.looks_ahead:
        raise InputError(
            f"{saved.name} is configured as a causal model, but its predictions depend on later "
            "pieces."
        )
    return network


def _check_config(files: ModelFiles, config: dict[str, Any]) -> None:
    kind = config.get("model_type")
    if not isinstance(kind, str) or kind not in transformers.CONFIG_MAPPING:
        cause = _NO_CODE if "auto_map" in config else "A newer transformers may."
        raise InputError(
            f"{files.name}: transformers {transformers.__version__} does not know the model_type "
            f"{kind!r}. {cause}"
        )
    if (files.folder / "adapter_config.json").exists() or config.get("quantization_config"):
        raise InputError(
            f"{files.name} is quantised or has an adapter. Give a model with whole, plain weights."
        )
    if kernel := _kernel_in(config):
        raise InputError(f"{files.name} asks for the kernel {kernel!r}. {_NO_CODE}")


def _kernel_in(config: dict[str, Any], inside: bool = False) -> str:
    """An implementation that is named like a repository, from which transformers would fetch it."""
    for key, value in config.items():
        named = inside or "_implementation" in key
        if named and isinstance(value, str) and "/" in value:
            return value
        if isinstance(value, dict) and (found := _kernel_in(value, named)):
            return found
    return ""


def _markers(files: ModelFiles, tokenizer: Any, config: Any, causal: bool) -> Markers:
    """The start, end and mask markers. A causal model with no start marker uses its end marker."""
    starts = [tokenizer.cls_token_id, tokenizer.bos_token_id]
    ends = [tokenizer.sep_token_id, tokenizer.eos_token_id]
    masks = [tokenizer.mask_token_id]
    if causal:
        configured = getattr(config, "bos_token_id", None)
        known = [configured] if configured in tokenizer.added_tokens_decoder else []
        starts = [*reversed(starts), *known, *ends]
        ends = masks = [*reversed(ends), *starts]
    markers = []
    for role, choices in zip(Markers._fields, (starts, ends, masks), strict=True):
        if not (present := [piece for piece in choices if piece is not None]):
            raise InputError(f"The tokenizer of {files.name} has no {role} marker.")
        markers.append(present[0])
    return Markers(*markers)


def _limit(config: Any, tokenizer: Any) -> int:
    """Models with no table of positions may state no limit."""
    for key in ("max_position_embeddings", "max_seq_len", "context_length"):
        if isinstance(limit := getattr(config, key, None), int) and limit > 0:
            skips = any(family in config.model_type for family in _POSITIONS_AFTER_PADDING)
            return limit - (config.pad_token_id + 1 if skips else 0)
    return int(min(tokenizer.model_max_length, sys.maxsize))


@contextmanager
def _loading(what: str) -> Iterator[None]:
    """Silence transformers, whose warnings are checked for here, and name what failed."""
    logging: Any = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # transformers, tokenizers and safetensors share nothing narrower.
        cause = (
            f"It comes with its own code. {_NO_CODE}" if "trust_remote_code" in str(error) else ""
        )
        said = cause or " ".join(str(error).split())[:300]
        raise InputError(f"{what} cannot be read: {said}") from None
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
