"""A pretrained transformer as the word encoder. A token's state is the mean of its pieces'."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from modeling.encoder import identity_of, load_transformer
from modeling.errors import ModelingError
from modeling.tagging.documents import Document
from modeling.vector_cache import VectorCache

_WINDOW = 512  # pieces; a longer document is read in several windows
_WINDOWS_PER_PASS = {"cpu": 4, "cuda": 32}


class Transformer(nn.Module):
    """Frozen, it has no parameters to train or save, and its states are cached on disk."""

    def __init__(self, name: str, *, frozen: bool) -> None:
        super().__init__()
        self._tokenizer, pretrained = load_transformer(name)
        self.width: int = pretrained.config.hidden_size
        if not self._tokenizer.is_fast or self.width % 2:
            raise ModelingError(
                f"The transformer {name!r} cannot be used: it needs a fast tokenizer and an even "
                "width. Choose a model of the BERT family."
            )
        positions = getattr(pretrained.config, "max_position_embeddings", _WINDOW)
        self._window = min(_WINDOW, positions, self._tokenizer.model_max_length)
        self._cache = VectorCache(f"states of {identity_of(name)}", "<f2") if frozen else None
        self._shared = [pretrained]  # in a list, so that torch does not register it
        self.model = None if frozen else deepcopy(pretrained)

    def forward(self, documents: Sequence[Document], device: torch.device) -> Tensor:
        """(tokens, width)."""
        if self._cache is None:
            return torch.cat(self._states(self.model, documents, device))
        keys = [repr((each.text, [span[:2] for span in each.spans])) for each in documents]
        states = self._cache.get(keys)
        if missing := {k: each for k, each in zip(keys, documents, strict=True) if k not in states}:
            if self._shared[0].device.type != device.type:  # others use the loaded one
                self._shared[0] = deepcopy(self._shared[0]).to(device)
            with torch.no_grad():
                found = self._states(self._shared[0], list(missing.values()), device)
            computed = {k: h.half().cpu().numpy() for k, h in zip(missing, found, strict=True)}
            self._cache.put(computed)
            states |= computed
        h = torch.from_numpy(np.concatenate([states[key].ravel() for key in keys]))
        return h.to(device).float().view(-1, self.width)

    def _states(
        self, model: Any, documents: Sequence[Document], device: torch.device
    ) -> list[Tensor]:
        windows = self._tokenizer(
            [document.text for document in documents],
            truncation=True,
            max_length=self._window,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        ids, owners = windows["input_ids"], windows["overflow_to_sample_mapping"]
        lengths = [max(1, len(document.spans)) for document in documents]
        firsts = np.cumsum([0, *lengths])
        states, tokens = [], []
        by_length, step = np.argsort([len(each) for each in ids]), _WINDOWS_PER_PASS[device.type]
        for start in range(0, len(ids), step):
            rows = by_length[start : start + step]
            inputs = self._tokenizer.pad(
                {"input_ids": [ids[r] for r in rows]}, padding_side="right"
            )
            with _mixed_precision(device):
                h = model(**{k: torch.tensor(v, device=device) for k, v in inputs.items()})[0]
            for h_row, row in zip(h.float(), rows, strict=True):
                piece, token = align(windows["offset_mapping"][row], documents[owners[row]])
                states.append(h_row[torch.from_numpy(piece).to(device)])
                tokens.append(token + firsts[owners[row]])
        of_piece = torch.from_numpy(np.concatenate(tokens)).to(device)
        sums = torch.zeros(firsts[-1], self.width, device=device)
        sums = sums.index_add(0, of_piece, torch.cat(states))
        counts = of_piece.bincount(minlength=firsts[-1]).clamp(min=1)
        return list((sums / counts[:, None]).split(lengths))


def align(offsets: Sequence[tuple[int, int]], document: Document) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the pieces that overlap a token, and those tokens."""
    pieces = np.array(offsets, dtype=int).reshape(-1, 2)
    spans = np.array([span[:2] for span in document.spans], dtype=int).reshape(-1, 2)
    piece, token = np.nonzero((pieces[:, :1] < spans[:, 1]) & (pieces[:, 1:] > spans[:, 0]))
    return piece, token


def _mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """bfloat16, which needs no loss scaling, on a GPU that has it."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()
