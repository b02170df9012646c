import re
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import IntegrityError, OperationalError, transaction
from django.utils import timezone

from evaluation.collection.claims import release_expired_blocks
from evaluation.models import Answer, Participant, Participation, Stimulus
from evaluation.reports.answer_frame import answer_frame
from evaluation.studies.launch import close_study
from tests.support.samples import Person, hidden_fields, make_study, soup

pytestmark = pytest.mark.django_db


def expire_leases():
    Participation.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def states():
    return list(Participation.objects.order_by("pk").values_list("state", flat=True))


def test_a_person_goes_from_consent_to_a_code_without_cookies(client):
    person = Person(client, make_study()).start()
    assert "1 of 3" in person.text
    person.answer(fits="no", confidence=2, page_ms=1234).finish()

    assert person.code == Participation.objects.get().completion_code
    first = Answer.objects.order_by("pk")[0]
    assert (first.values, first.page_ms) == ({"fits": "no", "confidence": 2}, 1234)
    assert first.server_ms is not None
    assert Answer.objects.count() == 3
    assert not client.cookies


def test_looking_or_declining_claims_nothing(client):
    study = make_study()
    form = hidden_fields(client.get(study.entry_path))
    declined = client.post(study.entry_path, form | {"consent": "no"})

    assert b"nothing was recorded" in declined.content
    assert not Participant.objects.exists()


def test_agreeing_twice_on_an_open_link_is_one_arrival(client):
    study = make_study()
    form = hidden_fields(client.get(study.entry_path)) | {"consent": "yes"}

    assert client.post(study.entry_path, form).url == client.post(study.entry_path, form).url
    assert not Participant.objects.get().identified


def test_a_person_who_comes_back_continues_where_they_were(client):
    study = make_study()
    Person(client, study, "ada").start().answer()

    assert b"2 of 3" in client.get(f"{study.entry_path}?id=ada", follow=True).content
    assert Participation.objects.count() == 1


@pytest.mark.parametrize("person_id", ["x" * 201, "a%00b"])
def test_an_unusable_id_is_turned_away(client, person_id):
    response = client.post(f"{make_study().entry_path}?id={person_id}", {"consent": "yes"})
    assert response.status_code == 400
    assert not Participant.objects.exists()


def test_a_stale_tab_cannot_change_an_answer(client):
    person = Person(client, make_study()).start()
    stale = person.page
    person.answer(confidence=5)
    person.page = stale
    person.answer(confidence=1)

    assert Answer.objects.get().values["confidence"] == 5
    assert "2 of 3" in person.text


def test_a_trial_cannot_be_skipped(client):
    Person(client, make_study()).start().answer(step=3)
    assert not Answer.objects.exists()


@pytest.mark.parametrize(
    ("invalid", "kept"),
    [
        ({"fits": "maybe"}, "confidence"),
        ({"fits": ""}, "confidence"),
        ({"confidence": 9}, "fits"),
        ({"confidence": "4.5"}, "fits"),
    ],
)
def test_an_invalid_answer_is_refused_and_its_valid_part_kept(client, invalid, kept):
    person = Person(client, make_study()).start().answer(**invalid)

    assert "Choose one of these" in person.text
    assert [field["name"] for field in soup(person.page).select("[checked]")] == [kept]
    assert soup(person.page).select_one("[name=page_ms]")["data-earlier"] == "2500"
    assert not Answer.objects.exists()


@pytest.mark.parametrize("page_ms", ["", "soon", "-5", "9" * 30])
def test_a_broken_clock_loses_the_time_but_not_the_answer(client, page_ms):
    Person(client, make_study()).start().answer(page_ms=page_ms, shown="forged")
    assert list(Answer.objects.values_list("page_ms", "server_ms")) == [(None, None)]


def test_nothing_is_acknowledged_when_the_server_cannot_write(client):
    person = Person(client, make_study()).start().answer().answer()
    last_page = person.page
    client.raise_request_exception = False
    with patch.object(Participation, "save", side_effect=OperationalError("disk full")):
        person.answer()

    assert (person.page.status_code, person.code) == (500, None)
    assert Answer.objects.count() == 2
    person.page = last_page
    assert person.answer().code


def test_a_full_study_turns_people_away_politely(client):
    study = make_study(items=3)
    people = [Person(client, study).start() for _ in range(3)]

    assert "All places in this study are taken" in people[2].text
    assert Participation.objects.count() == Participant.objects.count() == 2


def test_closing_stops_arrivals_but_not_those_at_work(client):
    study = make_study()
    early = Person(client, study).start()
    close_study(study=study)

    assert "not taking new participants" in Person(client, study).start().text
    assert early.finish().code


def test_a_draft_takes_nobody(client):
    assert "not taking" in Person(client, make_study(launch=False)).start().text


def test_each_answer_renews_the_lease(client):
    person = Person(client, make_study()).start()
    expire_leases()
    person.answer()
    release_expired_blocks()
    assert states() == ["working"]


def test_an_abandoned_block_is_issued_again_and_a_late_finisher_is_surplus(client):
    study = make_study(items=3)
    slow = Person(client, study).start().answer()
    Person(client, study).start().finish()
    expire_leases()
    replacement = Person(client, study).start()
    assert states() == ["abandoned", "completed", "working"]

    assert slow.finish(confidence=1).code
    replacement.finish()
    assert states() == ["surplus", "completed", "completed"]
    assert Answer.objects.count() == 9
    assert list(answer_frame(study).query("status == 'completed'")["conf"]) == [4] * 6


def test_someone_who_comes_back_in_time_keeps_their_block(client):
    person = Person(client, make_study()).start()
    expire_leases()
    release_expired_blocks()
    assert states() == ["abandoned"]
    person.finish()
    assert states() == ["completed"]


def test_the_database_itself_refuses_a_second_holder_or_answer(client):
    study = make_study()
    Person(client, study).start().answer()
    Person(client, study).start()
    first, second = Participation.objects.order_by("pk")

    with pytest.raises(IntegrityError), transaction.atomic():
        Participation.objects.filter(pk=second.pk).update(block=first.block)
    with pytest.raises(IntegrityError), transaction.atomic():
        Answer.objects.create(participation=first, trial=Answer.objects.get().trial, values={})


def test_an_altered_address_finds_nobody(client):
    address = Person(client, make_study()).start().address
    token = Participation.objects.get().token
    assert client.get(f"/p/{token}/").status_code == 404
    assert client.get(address.replace(token, token[::-1])).status_code == 404


def test_pages_name_no_condition_study_or_document(client):
    person = Person(client, make_study(conditions=4))
    pages = [client.get(person.entry), person.start().page]
    pages += [person.answer().page for _ in range(3)]

    for page in pages:
        assert not re.search("secret|hidden document", page.serialize().decode(), re.I)


def test_markup_and_any_script_stay_text(client):
    study = make_study(wording={"consent": "<b>🚀東京é</b>"})
    Stimulus.objects.update(content={"keywords": ["<script>alert(1)</script>", "🚀東京é"]})
    person = Person(client, study)

    assert "<b>🚀東京é</b>" in soup(client.get(person.entry)).text
    shown = soup(person.start().page).select_one(".explanation").text
    assert shown == "<script>alert(1)</script>, 🚀東京é"
