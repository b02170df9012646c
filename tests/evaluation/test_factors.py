from collections import Counter

import pytest

from evaluation.errors import Refused
from evaluation.models import TrialStimulus
from evaluation.reports.downloads import StudyReport
from tests.support.samples import Person, make_study, soup, table_study

pytestmark = pytest.mark.django_db

FACTORS = [{"name": "Size", "between": True}, {"name": "style"}]


def crossed_rows():
    return [
        {"item": n, "condition": size + style, "size": size, "style": style}
        | {"output": f"{n} {size} {style}"}
        for n in range(8)
        for size in ("small", "big")
        for style in ("plain", "rich")
    ]


def test_a_person_keeps_one_level_between_raters_and_meets_every_level_within(client, tmp_path):
    study = table_study(tmp_path, crossed_rows(), factors=FACTORS, block_size=4, raters=2)
    for block in study.blocks.all():
        shown = Counter(block.trials.values_list("stimuli__condition__name", flat=True))
        assert shown in [{f"{size}plain": 2, f"{size}rich": 2} for size in ("small", "big")]
    assert Counter(Counter(TrialStimulus.objects.values_list("stimulus")).values()) == {2: 32}

    for number in range(study.planned_blocks):
        person = Person(client, study).start()
        while not person.code:
            item, size, style = soup(person.page).dd.text.split()
            noise = (number // 8 + int(item)) % 2
            person.answer(q_quality=1 + 2 * (size == "big") + (style == "rich") + noise)
    report = StudyReport(study)
    found = report.findings.to_json()["factors"]["q_quality"]
    assert found["means"]["size"] == {"small": 2, "big": 4}
    assert found["means"]["style"] == {"plain": 2.5, "rich": 3.5}
    assert "size (small, big) varied between raters" in report.file("report.html").decode()


def test_explanations_name_their_levels_and_foils_stay_balanced():
    factors = [
        {"name": "a", "between": True, "levels": {"1": ["secret-plain", "secret-rich"]}},
        {"name": "b", "levels": {"1": ["secret-plain", "secret-short"]}},
    ]
    factors[0]["levels"]["2"] = ["secret-short", "secret-swapped"]
    factors[1]["levels"]["2"] = ["secret-rich", "secret-swapped"]
    study = make_study(items=8, conditions=4, block_size=4, factors=factors, foil_share=0.5)
    slots = TrialStimulus.objects.filter(trial__block__study=study)
    shown = slots.values_list("stimulus__condition", "stimulus__label", "trial__shown_label")
    assert sorted(Counter(c for c, own, label in shown if own != label).values()) == [4] * 4


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"factors": [{"name": "colour"}]}, "needs a column of that name"),
        ({"factors": FACTORS[:1]}, "smallplain and smallrich have the same levels"),
        ({"factors": [{"name": "output"}]}, "exactly one level of output"),
        ({"conditions": ["smallplain", "smallrich", "bigrich"]}, "4 combinations, and there are 3"),
        ({"task": "preference"}, "one stimulus at a time"),
    ],
)
def test_factors_that_do_not_cross_are_explained(tmp_path, design, cause):
    with pytest.raises(Refused, match=cause):
        table_study(tmp_path, crossed_rows(), **{"factors": FACTORS} | design)
