"""What a KSAT run trains, and how. Plain JSON, checked when it is made."""

from dataclasses import dataclass, field
from math import inf

from modeling.catalog import DEVICES, look_up
from modeling.errors import ModelingError

TITLES = {
    "ksat": "KSAT",
    "ksat-no-bias": "KSAT without the KG bias",
    "ksat-alpha-0": "KSAT with α = 0",
    "ksat-alpha-1": "KSAT with α = 1",
    "ksat-fine-tuned": "KSAT on the fine-tuned encoder",
    "knowbert": "KnowBERT-style",
    "k-adapter": "K-Adapter-style",
    "fine-tuned": "The encoder, fine-tuned",
    "roberta": "RoBERTa, fine-tuned",
    "xlnet": "XLNet, fine-tuned",
    "tree": "The scheme's tree",
    "tfidf": "TF-IDF",
}
ANNOTATORS = {
    "auto": "By verdict if the scheme has opposite concepts, or else by cosine",
    "verdict": "By each clause's subject and verdict",
    "cosine": "By cosine, as in the paper",
}
ENCODERS = {"roberta": "FacebookAI/roberta-base", "xlnet": "xlnet/xlnet-base-cased"}
ANY_ENCODER = "fine-tuned:"
QUICK_MODELS = ("ksat", "tree", "tfidf")
MOST_FOLDS = 20
MOST_EPOCHS = 100


@dataclass(frozen=True)
class Settings:
    models: list[str] = field(default_factory=lambda: list(QUICK_MODELS))
    encoder: str = ""  # the platform's sentence encoder, unless named
    fine_tune: bool = False
    tuning_epochs: int = 3
    epsilon: float = 0.1
    bias_weight: float = 0.1
    folds: int = 5
    max_folds: int | None = None
    seed: int = 0
    device: str = "auto"
    annotator: str = "auto"

    def __post_init__(self) -> None:
        if not self.models:
            raise ModelingError(f"Choose at least one model, from: {', '.join(TITLES)}.")
        for model in self.models:
            if not model.startswith(ANY_ENCODER) or model == ANY_ENCODER:
                look_up(TITLES | {f"{ANY_ENCODER}NAME": ""}, model, "model")
        object.__setattr__(self, "models", list(dict.fromkeys(self.models)))
        look_up(dict.fromkeys(DEVICES), self.device, "device")
        look_up(ANNOTATORS, self.annotator, "annotator")
        for holds, rule in (
            (1 <= self.tuning_epochs <= MOST_EPOCHS, f"Fine-tune for 1 to {MOST_EPOCHS} epochs"),
            (1e-6 <= self.epsilon < inf, "Epsilon must be at least 0.000001"),
            (0 <= self.bias_weight < inf, "The bias weight must be 0 or more"),
            (2 <= self.folds <= MOST_FOLDS, f"Choose 2 to {MOST_FOLDS} folds"),
            (self.max_folds is None or self.max_folds >= 1, "Run at least 1 fold"),
            (0 <= self.seed < 2**31, f"The seed must be from 0 to {2**31 - 1:,}"),
        ):
            if not holds:
                raise ModelingError(f"{rule}.")


def title_of(model: str) -> str:
    return TITLES.get(model) or f"{model.removeprefix(ANY_ENCODER)}, fine-tuned"
