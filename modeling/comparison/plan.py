"""What a comparison will run."""

from dataclasses import dataclass, field, replace
from itertools import product
from math import inf
from typing import Any, NamedTuple

from modeling.catalog import DEVICES, MODELS, PAPER_MODELS, PRESETS, Preset, look_up
from modeling.errors import ModelingError

BASELINE = "tfidf"
PAPER_GRID: dict[str, list[float]] = {
    "vector_size": [25, 50, 100, 200],
    "gru_size": [10, 25, 50],
    "learning_rate": [0.1, 0.05, 0.01, 0.005, 0.001, 0.0005, 0.0001],
}
_MOST_REPEATS = 100
_LARGEST_SIZE = 2048  # of a vector or GRU


class Run(NamedTuple):
    """One model, trained and tested once."""

    repeat: int
    fold: int
    size: int  # documents, for a learning curve; 0 is the whole corpus
    model: str

    @property
    def key(self) -> str:
        return f"repeat{self.repeat}-fold{self.fold}-size{self.size}-{self.model}"


@dataclass(frozen=True)
class Plan:
    """Plain JSON, checked when it is made."""

    models: list[str] = field(default_factory=lambda: list(PAPER_MODELS))
    preset: str = "best"
    folds: int = 10
    max_folds: int | None = None  # of each repeat
    repeats: int = 1
    sizes: list[int] = field(default_factory=list)
    grid: dict[str, list[float]] = field(default_factory=dict)
    seed: int = 0
    device: str = "auto"
    transformer: str = ""  # instead of the preset's
    word_vectors: str = ""
    concept_vectors: str = ""
    split: str = ""  # what the corpus calls its split column, which replaces the folds
    group: str = ""  # likewise, for the column whose equal values stay together

    def __post_init__(self) -> None:
        if not self.models or isinstance(self.models, str):
            raise ModelingError(f"Give a list of at least one model, from: {', '.join(MODELS)}.")
        for model in self.models:
            look_up(MODELS, model, "model")
        object.__setattr__(self, "models", list(dict.fromkeys(self.models)))
        look_up(PRESETS, self.preset, "preset")
        look_up(dict.fromkeys(DEVICES), self.device, "device")
        if not 1 <= self.repeats <= _MOST_REPEATS:
            raise ModelingError(f"Choose 1 to {_MOST_REPEATS} repeats, not {self.repeats}.")
        if self.max_folds is not None and self.max_folds < 1:
            raise ModelingError(f"The most folds to run must be at least 1, not {self.max_folds}.")
        if any(size < 1 for size in self.sizes):
            raise ModelingError("The sizes of a learning curve must be at least 1 document.")
        for name, values in self.grid.items():
            look_up(PAPER_GRID, name, "setting to search")
            if name == "learning_rate" and not (values and all(0 < v < inf for v in values)):
                raise ModelingError("The learning rates to search must be above 0.")
            if name != "learning_rate" and not (
                values and all(value in range(1, _LARGEST_SIZE + 1) for value in values)
            ):
                raise ModelingError(f"{name} takes whole numbers from 1 to {_LARGEST_SIZE}.")

    @property
    def recipe(self) -> Preset:
        preset = PRESETS[self.preset]
        return replace(
            preset,
            transformer=self.transformer or preset.transformer,
            word_vectors=self.word_vectors,
            concept_vectors=self.concept_vectors,
        )

    def candidates(self, model: str) -> list[tuple[dict[str, Any], Preset]]:
        """Each point of the grid. As in the paper, transformers are not searched."""
        grid = {} if MODELS[model].transformer else self.grid
        found = []
        for values in product(*grid.values()):
            point: dict[str, Any] = {
                name: value if name == "learning_rate" else int(value)
                for name, value in zip(grid, values, strict=True)
            }
            recipe = replace(self.recipe, **point)
            scale = recipe.learning_rate / self.recipe.learning_rate
            rate = recipe.vector_learning_rate * scale
            found.append((point, replace(recipe, vector_learning_rate=rate)))
        return found

    def check_sizes(self, classes: int) -> None:
        """Each label keeps a document to train on and one to stop on, whatever the size says."""
        if self.sizes and min(self.sizes) < 2 * classes:
            raise ModelingError(
                f"With {classes} labels, a learning curve's sizes must be at least {2 * classes}, "
                f"not {min(self.sizes)}. A comma parts two sizes: write 2500 for 2,500."
            )

    def splits(self) -> list[tuple[int, int]]:
        """Each repeat and fold."""
        folds = range(1 if self.split else self.folds)[: self.max_folds]
        return list(product(range(self.repeats), folds))

    def runs(self, documents: int) -> list[Run]:
        sizes = [0, *sorted({size for size in self.sizes if size < documents})]
        return [
            Run(*split, size, model)
            for split, size, model in product(self.splits(), sizes, [*self.models, BASELINE])
        ]


def at_levels(models: list[str], levels: list[int]) -> list[str]:
    """The names of these models with one level, two, or both. A transformer has only one."""
    if not levels or not set(levels) <= {1, 2}:
        raise ModelingError("The levels must be 1, 2 or both.")
    for model in models:
        if look_up(MODELS, model, "model").transformer and 1 not in levels:
            raise ModelingError(f"{model} has only one level.")
    return [
        f"{model}-2l" if level == 2 and f"{model}-2l" in MODELS else model
        for model, level in product(models, levels)
    ]
