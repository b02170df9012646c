import hashlib
import json
from collections import Counter

import pytest

from evaluation.errors import Refused
from evaluation.models import Stimulus, TrialStimulus
from evaluation.studies.checks import launch_warnings
from evaluation.studies.drafts import change_study, copy_study, create_study, delete_draft
from evaluation.studies.launch import launch_study
from tests.support.samples import make_explanations, make_study

pytestmark = pytest.mark.django_db


def test_the_papers_preset_asks_for_4000_answers():
    explanations = make_explanations(items=200, conditions=4)
    study = launch_study(study=create_study(explanations=explanations, name="Paper"))

    assert study.blocks.count() == 200
    shown = Counter(TrialStimulus.objects.values_list("stimulus", flat=True))
    assert (len(shown), set(shown.values())) == (800, {5})


def test_launching_freezes_the_design_under_a_hash():
    study = make_study()
    design = json.loads(study.frozen.document)

    assert study.frozen.sha256 == hashlib.sha256(study.frozen.document.encode()).hexdigest()
    assert (len(design["items"]), len(design["blocks"])) == (6, 4)
    with pytest.raises(Refused, match="Make a copy"):
        change_study(study=study, raters=2)
    with pytest.raises(Refused):
        delete_draft(study=study)


@pytest.mark.parametrize(
    ("change", "same"), [({}, True), ({"seed": 1}, False), ({"wording": {"yes": "Oui"}}, False)]
)
def test_the_hash_follows_the_design(change, same):
    study = make_study()
    copy = launch_study(study=change_study(study=copy_study(study=study, name="Copy"), **change))
    assert (copy.frozen.sha256 == study.frozen.sha256) is same


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"raters": 0}, "raters"),
        ({"block_size": 70_000}, "block_size"),
        ({"seed": -1}, "seed"),
        ({"name": " "}, "name"),
        ({"conditions": 1}, "at least two"),
        ({"wording": {"colour": "red"}}, "colour"),
    ],
)
def test_an_impossible_design_is_refused_with_its_cause(design, cause):
    with pytest.raises(Refused, match=cause):
        make_study(**design)


def test_the_baseline_must_be_among_the_conditions():
    study = make_study(conditions=3, launch=False)
    with pytest.raises(Refused, match="baseline"):
        change_study(study=study, conditions=study.design.conditions[1:])


def test_conditions_that_show_the_same_text_get_a_warning():
    study = make_study(launch=False)
    assert launch_warnings(study) == []
    Stimulus.objects.filter(item__key__in="012").update(content={"keywords": ["same"]})
    [warning] = launch_warnings(study)
    assert "3 of the 6 items (50%)" in warning and "Consider leaving" not in warning

    Stimulus.objects.filter(item__key="3").update(content={"keywords": ["same"]})
    assert "the same text for 67% of the items. Consider leaving" in launch_warnings(study)[0]


def test_a_draft_has_no_monitor(admin_client):
    address = f"{make_study(launch=False).get_absolute_url()}progress/"
    assert admin_client.get(address).status_code == 404
