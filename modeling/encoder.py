"""A small sentence encoder: the source of word, concept and gloss vectors."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from modeling.errors import ModelingError
from modeling.progress import Progress, silent
from modeling.vector_cache import VectorCache

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_HUB_SECONDS = 10
_MAX_PIECES = 128
_PIECES_PER_BATCH = 1024
_TEXTS_PER_COMMIT = 512


class SentenceEncoder:
    """Mean-pooled transformer states. The model is loaded only when the cache misses."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name or os.environ.get("STUDYPLATFORM_ENCODER") or DEFAULT_ENCODER
        self._cache = VectorCache(identity_of(self.name))

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> np.ndarray:
        """One unit row of float32 per text."""
        if len(texts) == 0:
            return self.encode([""])[:0]
        distinct = list(dict.fromkeys(texts))
        vectors = self._cache.get(distinct)
        missing = sorted((text for text in distinct if text not in vectors), key=len)
        done, total = 0, sum(len(text) + 1 for text in missing)
        for start in range(0, len(missing), _TEXTS_PER_COMMIT):
            progress(done / total, f"Embedding texts: {start:,} of {len(missing):,}")
            chunk = missing[start : start + _TEXTS_PER_COMMIT]
            computed = self._compute(chunk)
            self._cache.put(computed)
            vectors.update(computed)
            done += sum(len(text) + 1 for text in chunk)
        return np.stack([vectors[text] for text in texts])

    def _compute(self, texts: list[str]) -> dict[str, np.ndarray]:
        import torch  # here, so that a warm cache costs no import

        tokenizer, model = load_transformer(self.name)
        pieces = tokenizer(texts, truncation=True, max_length=_MAX_PIECES)["input_ids"]
        # Batches of equal length need no padding.
        by_length: dict[int, list[int]] = {}
        for row, ids in enumerate(pieces):
            by_length.setdefault(len(ids), []).append(row)
        vectors: dict[str, np.ndarray] = {}
        for length, rows in by_length.items():
            step = _PIECES_PER_BATCH // length
            for start in range(0, len(rows), step):
                batch = rows[start : start + step]
                with torch.inference_mode():
                    states = model(input_ids=torch.tensor([pieces[row] for row in batch]))[0]
                    unit = torch.nn.functional.normalize(states.float().mean(dim=1)).numpy()
                vectors.update(zip((texts[row] for row in batch), unit, strict=True))
        return vectors


def identity_of(name: str) -> str:
    """A folder's files can change under the same name, and must not meet stale vectors."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return name
    files = [(path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()]
    return repr([folder.resolve(), [(file, s.st_size, s.st_mtime_ns) for file, s in files]])


def load_transformer(name: str) -> tuple[Any, Any]:
    """The tokenizer and model of that name or folder. Callers share them, and change neither."""
    return _load(name, identity_of(name))


@cache
def _load(name: str, identity: str) -> tuple[Any, Any]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    source = os.path.expanduser(name)  # noqa: PTH111 (a hub name must keep its forward slash)

    def read(*, offline: bool) -> tuple[Any, Any]:
        options: dict[str, Any] = {"local_files_only": offline, "trust_remote_code": False}
        model = AutoModel.from_pretrained(source, use_safetensors=True, **options)
        return AutoTokenizer.from_pretrained(source, **options), model.eval()

    try:
        return read(offline=True)
    except (OSError, ValueError):
        pass  # not downloaded yet
    try:
        if not Path(source).is_dir():
            # One short try first: with no network, a download retries for minutes.
            get_hf_file_metadata(hf_hub_url(source, "config.json"), timeout=_HUB_SECONDS)
        return read(offline=False)
    except Exception as error:  # the hub's client raises many unrelated types
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelingError(
            f"The encoder {name!r} could not be loaded ({reason}). Its first use needs "
            "a connection to huggingface.co. Connect, or give the name or folder of a model with "
            "safetensors weights (STUDYPLATFORM_ENCODER for the sentence encoder)."
        ) from error
