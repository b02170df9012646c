"""What raters can be asked. A new kind of question is one module and one entry here."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from evaluation.design.questions.base import Question
from evaluation.design.questions.best_worst import BestWorst
from evaluation.design.questions.choice import Choice
from evaluation.design.questions.multiple import MultipleChoice
from evaluation.design.questions.number import Number
from evaluation.design.questions.ranking import Ranking
from evaluation.design.questions.rating import Rating
from evaluation.design.questions.scores import Scores
from evaluation.design.questions.side import Side
from evaluation.design.questions.slider import Slider
from evaluation.design.questions.spans import Spans
from evaluation.design.questions.text import FreeText
from evaluation.design.settings import must_be_one_of

KINDS: dict[str, type[Question]] = {
    "rating": Rating,
    "choice": Choice,
    "multiple": MultipleChoice,
    "slider": Slider,
    "number": Number,
    "text": FreeText,
    "side": Side,
    "spans": Spans,
    "ranking": Ranking,
    "scores": Scores,
    "best_worst": BestWorst,
}


def _of_its_kind(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    kind = str(given.get("kind", "rating")).strip().lower()
    must_be_one_of(KINDS, kind, "kind of question")
    for setting in given.keys() - KINDS[kind].model_fields.keys():
        if others := [name for name, other in KINDS.items() if setting in other.model_fields]:
            raise ValueError(f"{setting} is a setting of kind {' or '.join(others)}, not of {kind}")
    return KINDS[kind].model_validate(given | {"kind": kind})


AnyQuestion = Annotated[SerializeAsAny[Question], BeforeValidator(_of_its_kind)]
