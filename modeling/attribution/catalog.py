"""The attribution methods, and what a researcher asks of them. This module needs no torch."""

from dataclasses import dataclass, field
from pathlib import PurePath

from modeling.catalog import DEVICES, look_up
from modeling.errors import ModelingError

DEFAULT_ITEMS = 50
LONGEST_LABEL = 200


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    module: str  # in `modeling.attribution.methods`


METHODS = {
    "integrated-gradients": Method(
        "Integrated gradients",
        "Each word's share of the change in the label's log-odds, from masked words to the text.",
        "integrated_gradients",
    ),
    "occlusion": Method(
        "Occlusion", "How far the label's log-odds fall when one word is cut out.", "occlusion"
    ),
    "lime": Method(
        "LIME",
        "The weights of a linear model, fitted to copies of the text with words cut out.",
        "lime",
    ),
    "attention": Method(
        "Attention", "The attention that each word gets, over all layers and heads.", "attention"
    ),
    "random": Method("Random", "Weights drawn by chance, as a control.", "random_weights"),
}


@dataclass(frozen=True)
class AttributionSettings:
    """Plain JSON, checked when it is made."""

    model: str  # a name on the hub, or a folder: see `is_folder`
    methods: list[str] = field(default_factory=lambda: list(METHODS))
    items: int | None = None  # by default `DEFAULT_ITEMS`, or as many as there are
    mistakes: float = 0
    label_names: list[str] = field(default_factory=list)  # instead of the model's own
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        for method in self.methods:
            look_up(METHODS, method, "method")
        object.__setattr__(self, "methods", list(dict.fromkeys(self.methods)))
        look_up(dict.fromkeys(DEVICES), self.device, "device")
        names = self.label_names
        for holds, rule in (
            (self.model.strip(), "Give the model's name on Hugging Face, or its folder"),
            (self.methods, f"Choose at least one method, from: {', '.join(METHODS)}"),
            (0 <= self.mistakes <= 1, "The share of mistakes must be from 0 to 1"),
            (len({name.casefold() for name in names}) == len(names), "Label names must differ"),
            (
                all(0 < len(name) <= LONGEST_LABEL for name in names),
                f"A label's name must have 1 to {LONGEST_LABEL} characters",
            ),
        ):
            if not holds:
                raise ModelingError(f"{rule}.")

    @property
    def from_folder(self) -> bool:
        return is_folder(self.model)


def is_folder(model: str) -> bool:
    """Only by its form, so that a name on the hub can never open a folder that is called alike."""
    return PurePath(model).is_absolute() or model.startswith((".", "~"))


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
