from datetime import timedelta
from itertools import cycle

import pytest
from django.utils import timezone

from evaluation.collection.quality import exclude, include
from evaluation.errors import Refused
from evaluation.models import Participation
from evaluation.reports.answer_frame import answer_frame
from evaluation.studies.drafts import create_study
from evaluation.studies.launch import launch_study
from evaluation.studies.monitor import study_monitor
from evaluation.studies.progress import study_progress
from tests.support.samples import FULL_SITTING, Person, make_study, soup

pytestmark = pytest.mark.django_db


def careful(person, **values):
    """Varies their confidence, and says No to a check whose first keyword is another topic."""
    for confidence in cycle([3, 4]):
        if person.code:
            return Participation.objects.latest("pk")
        page = soup(person.page)
        first = page.select_one(".explanation").text.split(",")[0]
        false = first.istitle() and first != page.select_one("#label").text
        person.answer(**{"fits": "no" if false else "yes", "confidence": confidence} | values)


@pytest.mark.parametrize(
    ("habit", "flags"),
    [
        ({}, []),
        ({"page_ms": 900}, ["speeding"]),
        ({"confidence": 5}, ["identical"]),
        ({"fits": "yes"}, ["failed_checks"]),
        ({"signals": "hidden"}, ["hidden_tab"]),
        ({"signals": "pasted nonsense"}, ["pasted"]),
        ({"signals": "automated"}, ["automated"]),
    ],
)
def test_each_habit_raises_its_flag_and_excludes_nobody(client, habit, flags):
    study = make_study(items=10, block_size=10, checks=4, signs=False)
    participation = careful(Person(client, study).start(), **habit)
    assert (participation.flags, participation.state) == (flags, "completed")


def test_one_failed_check_of_two_is_forgiven(client):
    assert (
        careful(Person(client, make_study(checks=2, signs=False)).start(), fits="yes").flags == []
    )


def test_a_rule_fixed_at_launch_excludes_but_still_gives_the_code(client):
    person = Person(client, make_study(exclude_when=["speeding"])).start().finish(page_ms=100)
    participation = Participation.objects.get()

    assert person.code and "exclu" not in person.text
    assert (participation.state, participation.excluded_by_rule) == ("excluded", True)
    with pytest.raises(Refused, match="rule"):
        include(participation=participation)


def test_excluding_several_people_refills_every_cell(client):
    study = make_study(raters=2)
    for _ in range(8):
        Person(client, study).start().finish()
    for participation in Participation.objects.all()[:3]:
        exclude(participation=participation, reason="Wrote to say that they guessed")
    assert not study_progress(study).full

    assert [bool(Person(client, study).start().finish().code) for _ in range(4)] == [1, 1, 1, 0]
    counted = answer_frame(study).query("status == 'completed'")
    assert list(counted.groupby(["item", "condition"]).size()) == [2] * 12


def test_an_exclusion_needs_a_reason_and_can_be_undone(client):
    Person(client, make_study(), "ada@example.org").start().finish()
    participation = Participation.objects.get()
    with pytest.raises(Refused, match="reason"):
        exclude(participation=participation, reason=" ")
    exclude(participation=participation, reason="Ada@example.org guessed")
    assert Participation.objects.get().exclusion_reason == f"{participation.participant} guessed"
    include(participation=participation)
    assert Participation.objects.get().state == "completed"


def test_a_surplus_finisher_takes_over_an_excluded_block(client):
    study = make_study(items=3)
    slow = Person(client, study).start()
    Person(client, study).start().finish()
    Participation.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    Person(client, study).start().finish()
    slow.finish()

    exclude(participation=Participation.objects.latest("pk"), reason="A bot")
    assert Participation.objects.earliest("pk").state == "completed"
    assert study_progress(study).full


def test_people_from_a_chosen_study_are_kept_out(client):
    pilot = make_study()
    Person(client, pilot, "ada").start()
    study = create_study(explanations=pilot.explanations, name="Main", keep_out=[pilot.pk])
    launch_study(study=study)

    assert "related study" in Person(client, study, "ada").start().text
    assert "1 of 6" in Person(client, study, "bo").start().text


def test_the_monitor_counts_people_by_step(client):
    quiz = FULL_SITTING["comprehension"]
    study = make_study(items=4, block_size=2, comprehension=quiz, signs=False)
    Person(client, study).start().answer(c0="Songs").answer(c0="Songs")
    Person(client, study).start().finish(page_ms=10)
    Person(client, study).start().answer()
    Participation.objects.exclude(finished_at=None).update(
        started_at=timezone.now() - timedelta(minutes=10)
    )
    monitor = study_monitor(study)

    assert monitor.stages == [
        ("Instructions", 3, 0),
        ("Comprehension", 3, 1),
        ("Trials", 2, 0),
        ("Finished", 1, 0),
    ]
    assert monitor.conditions == [("Secret-Plain", 1, 4), ("Secret-Rich", 1, 4)]
    assert (monitor.active, monitor.flags) == (1, {"Answered too fast": 1})
    assert round(monitor.median_time / timedelta(minutes=1)) == 10
    assert round((monitor.expected_end - timezone.now()) / timedelta(minutes=1)) == 30
