"""Fine-tuning any named encoder on whole posts, and reading sentences with an encoder."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from modeling.encoder import load_transformer
from modeling.progress import Progress, portion

_MOST_PIECES = 256
_POSTS_PER_STEP = 16
_TEXTS_PER_PASS = 32
_BATCHES_SORTED_TOGETHER = 20
_WARM_UP_SHARE = 0.1


def batches_by_length(
    rows: np.ndarray, lengths: np.ndarray, size: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Shuffled batches whose members are of like length, so that little is padding."""
    shuffled, batches = random.permutation(rows), []
    for start in range(0, len(rows), size * _BATCHES_SORTED_TOGETHER):
        pool = shuffled[start : start + size * _BATCHES_SORTED_TOGETHER]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += np.split(pool, range(size, len(pool), size))
    return [batches[number] for number in random.permutation(len(batches))]


def has_bfloat16(device: torch.device) -> bool:
    """In hardware, where it is about three times as fast as float32. Emulated, it is slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class PostClassifier(nn.Module):
    """An encoder's mean-pooled states, and a linear head. The encoder runs without dropout."""

    def __init__(self, name: str, outcomes: int, device: torch.device) -> None:
        super().__init__()
        self.tokenizer, shared = load_transformer(name)
        self.encoder = deepcopy(shared)
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.head = nn.Linear(shared.config.hidden_size, outcomes)
        self.device = device
        self.to(device)

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        limit = min(_MOST_PIECES, self.tokenizer.model_max_length)
        return self.tokenizer(list(texts), truncation=True, max_length=limit)["input_ids"]

    def pooled(self, pieces: list[list[int]]) -> Tensor:
        """(texts, 3, width): the mean state after the first, the middle and the last layer."""
        rows = [torch.tensor(each) for each in pieces]
        padding = self.tokenizer.pad_token_id or 0
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        ids, mask = ids.to(self.device), mask.to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device)):
            output: Any = self.encoder(ids, attention_mask=mask.long(), output_hidden_states=True)
        layers = output.hidden_states
        states = torch.stack([layers[1], layers[len(layers) // 2], output[0]], dim=1).float()
        weights = mask / mask.sum(dim=1, keepdim=True)
        return torch.einsum("bktd,bt->bkd", states, weights)

    def fine_tune(
        self,
        texts: Sequence[str],
        outcomes: np.ndarray,
        *,
        epochs: int,
        seed: int,
        progress: Progress,
    ) -> None:
        pieces, random = self.pieces(texts), np.random.default_rng(seed)
        lengths, rows = np.array([len(each) for each in pieces]), np.arange(len(pieces))
        # The usual 2e-5 at a width of 768. Narrower encoders need more.
        rate = min(1e-3, 2e-5 * (768 / self.head.in_features) ** 2)
        groups = [
            {"params": [p for p in self.encoder.parameters() if p.requires_grad], "lr": rate},
            {"params": list(self.head.parameters()), "lr": 1e-3},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        steps = epochs * ceil(len(rows) / _POSTS_PER_STEP)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
        )
        for epoch in range(epochs):
            batches = batches_by_length(rows, lengths, _POSTS_PER_STEP, random)
            report = portion(progress, epoch / epochs, (epoch + 1) / epochs)
            for done, batch in enumerate(batches):
                report(done / len(batches), f"Fine-tuning, epoch {epoch + 1} of {epochs}")
                logits = self.head(self.pooled([pieces[row] for row in batch])[:, -1])
                cross_entropy(logits, torch.as_tensor(outcomes[batch]).to(self.device)).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 1)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()

    @torch.no_grad()
    def probabilities(self, texts: Sequence[str], progress: Progress) -> np.ndarray:
        states = self._read(texts, progress)[:, -1].to(self.device)
        return self.head(states).softmax(dim=1).cpu().numpy()

    def sentence_states(self, sentences: Sequence[str], progress: Progress) -> Tensor:
        """Unit vectors, as (sentences, 3, width)."""
        return normalize(self._read(sentences, progress), dim=-1)

    @torch.no_grad()
    def _read(self, texts: Sequence[str], progress: Progress) -> Tensor:
        pieces = self.pieces(texts)
        order = torch.tensor([len(each) for each in pieces]).argsort(stable=True)

        def passes() -> Iterator[Tensor]:
            for start in range(0, len(order), _TEXTS_PER_PASS):
                progress(start / len(order), f"Reading texts: {start:,} of {len(order):,}")
                rows = order[start : start + _TEXTS_PER_PASS].tolist()
                yield self.pooled([pieces[row] for row in rows]).cpu()

        return torch.cat(list(passes()))[order.argsort()]
