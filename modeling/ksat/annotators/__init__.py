"""Ways to find a scheme's concepts in posts. `settings.ANNOTATORS` has their titles."""

from modeling.encoder import SentenceEncoder
from modeling.ksat.annotators.base import Annotator
from modeling.ksat.annotators.cosine import CosineAnnotator
from modeling.ksat.annotators.verdict import VerdictAnnotator, has_opposites
from modeling.ksat.scheme import Scheme

ANNOTATOR_CLASSES: dict[str, type[Annotator]] = {
    each.name: each for each in (CosineAnnotator, VerdictAnnotator)
}


def choose_annotator(name: str, scheme: Scheme, encoder: SentenceEncoder) -> type[Annotator]:
    if name == "auto":
        return VerdictAnnotator if has_opposites(scheme, encoder) else CosineAnnotator
    return ANNOTATOR_CLASSES[name]
