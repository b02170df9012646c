import pytest

from evaluation.design.parsing import parse_design
from evaluation.errors import Refused

OPENING = "How much do you agree that this summary is "
FIRST, SECOND = ({"text": OPENING + ending} for ending in ("fluent?", "true?"))
NAMES = ["how_much_do_you_agree_that_this_summary_", "how_much_do_you_agree_that_this_summar_2"]


@pytest.mark.parametrize("key", ["questions", "questionnaire"])
def test_questions_that_begin_alike_get_their_own_names_and_keep_them(key):
    design = parse_design({key: [FIRST, SECOND]})
    assert [each.name for each in getattr(design, key)] == NAMES
    assert parse_design(design.model_dump()).model_dump() == design.model_dump()
    added_above = parse_design({key: [SECOND, FIRST | {"name": NAMES[0]}]})
    assert [each.name for each in getattr(added_above, key)] == NAMES[::-1]
    with pytest.raises(Refused, match="same name"):
        parse_design({key: [FIRST, FIRST]})


def test_a_question_has_one_name_in_every_phase():
    phases = [{"name": "a", "questions": [FIRST, SECOND]}, {"name": "b", "questions": [SECOND]}]
    design = parse_design({"phases": phases})
    assert [[each.name for each in p.questions] for p in design.phases] == [NAMES, NAMES[1:]]
