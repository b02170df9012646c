from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client

from evaluation.models import Answer, Block, Participation
from evaluation.studies.launch import launch_study
from evaluation.studies.progress import study_progress
from tests.support.samples import Person, hidden_fields, make_study

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(count, act):
    gate = Barrier(count)

    def run(number):
        try:
            connection.ensure_connection()
            gate.wait(timeout=120)
            return act(number)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def arrive(study, person_id):
    return Client().post(f"{study.entry_path}?id={person_id}", {"consent": "yes"})


def test_100_people_racing_for_20_blocks_get_exactly_20():
    study = make_study(raters=5)
    responses = at_once(100, lambda number: arrive(study, number))

    assert Block.objects.count() == 20
    assert sorted(response.status_code for response in responses) == [200] * 80 + [302] * 20
    assert sorted(Participation.objects.values_list("block__number", flat=True)) == [*range(1, 21)]


def test_one_person_in_many_tabs_is_one_participation():
    study = make_study(raters=5)
    assert len({response.url for response in at_once(10, lambda _: arrive(study, "ada"))}) == 1
    assert Participation.objects.count() == 1


def test_an_answer_sent_many_times_at_once_is_stored_once():
    person = Person(Client(), make_study()).start()
    form = hidden_fields(person.page) | {"fits": "yes", "confidence": 3}
    responses = at_once(10, lambda _: Client().post(person.address, form))

    assert {response.status_code for response in responses} == {200}
    assert Answer.objects.count() == Participation.objects.get().answered == 1


def test_32_people_answering_at_once_all_finish():
    study = make_study(raters=8)
    at_once(32, lambda _: Person(Client(), study).start().finish())

    assert study_progress(study).full
    assert Answer.objects.count() == 96


def test_a_double_click_launches_once():
    study = make_study(launch=False)
    at_once(4, lambda _: launch_study(study=study))
    assert Block.objects.count() == 4
