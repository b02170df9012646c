"""Loading someone else's text classifier safely, and asking it about texts."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from modeling.attribution.catalog import is_folder
from modeling.attribution.words import SplitText, merge_pieces
from modeling.devices import choose_device
from modeling.errors import ModelingError

MOST_PIECES = 512
PIECES_PER_PASS = 2048
# Settings, weights and vocabularies. Code and pickles are never downloaded.
_SAFE_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]


@dataclass(frozen=True)
class HubClassifier:
    tokenizer: Any
    model: Any
    revision: str = ""  # the commit on the hub, where it came from there

    @property
    def labels(self) -> list[str]:
        config = self.model.config
        return [str(config.id2label[number]) for number in range(config.num_labels)]

    def split(self, text: str) -> SplitText:
        """A text that is too long for the model is cut after the last word that fits."""
        # RoBERTa keeps two of its positions for padding, and XLNet's are unlimited.
        positions = getattr(self.model.config, "max_position_embeddings", 0)
        limit = min(MOST_PIECES, self.tokenizer.model_max_length)
        limit = min(limit, positions - 2) if positions > 2 else limit
        found = self.tokenizer(
            text,
            truncation=True,
            max_length=limit + 1,
            return_offsets_mapping=True,
            split_special_tokens=True,  # "[SEP]" in a document is text
        )
        split = merge_pieces(text, found["input_ids"], found["offset_mapping"])
        if len(split.pieces) <= limit:
            return split
        if len(split.spans) > 1:
            return self.split(text[: split.spans[-2][1]])
        return self.split(text[: len(text) // 2])

    def log_odds(self, **inputs: Tensor) -> Tensor:
        """(texts, labels). Unlike probabilities, these still move when the model is sure."""
        logits = self.model(**inputs).logits
        if self.model.config.problem_type == "multi_label_classification":
            return logits
        own = torch.eye(logits.shape[1], dtype=torch.bool, device=logits.device)
        return logits - logits[:, None].masked_fill(own, -torch.inf).logsumexp(dim=2)

    @torch.no_grad()
    def read(self, texts: Sequence[np.ndarray]) -> Tensor:
        """The log-odds of texts given as pieces. Batches of equal length need no padding."""
        # A model without special tokens cannot read a text whose every word was cut out.
        blank = (self.tokenizer.unk_token_id or 0,)
        keys = [tuple(pieces.tolist()) or blank for pieces in texts]
        by_length = defaultdict(list)
        found: dict[tuple, Any] = {}
        for key in dict.fromkeys(keys):
            by_length[len(key)].append(key)
        for length, alike in by_length.items():
            for start in range(0, len(alike), step := PIECES_PER_PASS // length):
                batch = alike[start : start + step]
                ids = torch.tensor(batch, device=self.model.device)
                found |= dict(zip(batch, self.log_odds(input_ids=ids).cpu(), strict=True))
        return torch.stack([found[key] for key in keys])

    def read_keeping(self, text: SplitText, kept: Tensor) -> Tensor:
        """The log-odds of copies of a text. `kept` is (copies, words): 0 cuts a word out."""
        return self.read([text.pieces_keeping(row) for row in kept.bool().numpy()])


def load_classifier(name: str, device: str = "auto") -> HubClassifier:
    """By its name on the hub, or from a folder."""
    target = choose_device(device)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    local = is_folder(name)
    folder = Path(name).expanduser() if local else _download(name)
    if not folder.is_dir():
        raise ModelingError(f"{name} is no folder. Give the one with the model's config.json.")
    if not _has_only_safe_weights(folder):
        raise ModelingError(
            f"{name} has no safetensors weights, or needs others. Those can run code, so they are "
            "never opened. Save the model again with save_pretrained, and give that folder."
        )
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        model, loading = AutoModelForSequenceClassification.from_pretrained(
            folder,
            use_safetensors=True,
            attn_implementation="eager",  # the faster kinds keep no attention weights
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, **safely)
    except Exception as error:  # transformers raises many unrelated types
        if "trust_remote_code" in str(error):
            raise ModelingError(
                f"{name} needs code of its own, which is never run here. Choose a model whose "
                "architecture is part of transformers."
            ) from error
        raise ModelingError(f"{name} could not be loaded: {_first_line(error)}") from error
    for faulty, fault in (
        (loading["missing_keys"], "has no trained classification head"),
        (model.config.num_labels < 2, "gives one score, and no labels"),
        (model.config.is_encoder_decoder, "is an encoder-decoder model"),
        (not tokenizer.is_fast, "has a tokenizer that cannot place its pieces in the text"),
        (len(tokenizer) <= len(tokenizer.all_special_ids), "has no tokenizer files"),
    ):
        if faulty:
            raise ModelingError(f"{name} {fault}. Choose another text classifier.")
    if model.config.pad_token_id is None:  # GPT-2 reads no batch without one
        model.config.pad_token_id = -1
    model = model.eval().requires_grad_(False).to(target)
    return HubClassifier(tokenizer, model, "" if local else folder.name)


def _has_only_safe_weights(folder: Path) -> bool:
    """The settings, or an index of shards, can point at a pickle that lies beside safetensors."""
    try:
        named = [json.loads((folder / "config.json").read_bytes()).get("transformers_weights")]
        for index in folder.glob("*.safetensors.index.json"):
            named += json.loads(index.read_bytes())["weight_map"].values()
    except (OSError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise ModelingError(f"The model's settings cannot be read: {error}") from error
    return any(folder.glob("*.safetensors")) and all(
        Path(str(name)).name == name and name.endswith((".safetensors", ".safetensors.index.json"))
        for name in filter(None, named)
    )


def _download(name: str) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=_SAFE_FILES, ignore_patterns="*/*"))
    except Exception as error:  # the hub's client raises many unrelated types
        raise ModelingError(
            f"{name} could not be downloaded from huggingface.co "
            f"({_first_line(error)}). Check its spelling and the connection."
        ) from error


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
