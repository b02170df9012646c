import base64
import csv
import hmac

import pytest
from django.urls import reverse
from django.utils import timezone

from analysis.explanations import write_explanations
from evaluation.core.projects import project_named
from evaluation.models import Participation, Trial
from evaluation.studies.launch import launch_study
from evaluation.studies.progress import study_progress
from evaluation.studies.recruiting_settings import set_recruiting
from evaluation.studies.study_file import create_from_settings
from hits.simulators.server import Fault
from tests.recruiting.market import only_mturk, only_prolific
from tests.support.samples import Person, make_study, soup

pytestmark = pytest.mark.django_db


def test_the_recruiter_has_to_bear_an_arrival_out(market, client):
    visitor = market.launch().arrive()
    made_up = visitor.entry.replace("SESSION_ID=", "SESSION_ID=0").replace("hitId=", "hitId=0")
    assert client.post(made_up, {"consent": "yes"}).status_code == 403
    assert client.post(market.study.entry_path + "?id=me", {"consent": "yes"}).status_code == 400
    for _ in range(2):
        market.simulator.fail_next("", Fault.ERROR_BEFORE)
    assert client.get(visitor.entry).status_code == 503
    assert not Participation.objects.exists()
    assert visitor.consent().address == visitor.consent().address
    assert Participation.objects.count() == 1


@only_prolific
def test_someone_elses_submission_admits_nobody(market, client):
    visitor = market.launch().arrive()
    assert client.get(visitor.entry.replace(visitor.place.person, "f" * 24)).status_code == 403


@only_mturk
def test_ten_previews_leave_every_count_at_zero(market, client):
    preview = f"{market.launch().study.entry_path}?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=H"
    for _ in range(5):
        for page in (client.get(preview), client.post(preview, {"consent": "yes"})):
            assert "Accept the task" in page.text and "X-Frame-Options" not in page
    assert not any(study_progress(market.study).people.values())


@pytest.mark.parametrize("timed_out", [False, True])
def test_a_replacement_gets_the_returned_block_and_no_place_is_bought(market, timed_out):
    market.launch().complete()
    leaver = market.arrive().start().answer().leave(timed_out)
    # We have not polled since, so the arrival itself has to find out.
    replacement = market.complete()
    market.sync(times=2)
    assert replacement.row.participation.block == leaver.row.participation.block
    assert leaver.row.participation.answers.count() == 1
    assert study_progress(market.study).full
    assert market.simulator.places() == len(market.paid()) == 2


@only_mturk
def test_two_workers_under_one_assignment_id_are_two_records_and_one_payment(market):
    first = market.launch().arrive().start().leave()
    second = market.complete()
    assert first.place.submission == second.place.submission
    assert not first.finish().hand_in().accepted
    assert market.sync().paid() == [(second.place.person, 150)]
    assert first.row.participation != second.row.participation
    assert [(each.kind, each.people) for each in market.alerts()] == [("unreachable", [first.row])]


@only_prolific
def test_arrivals_at_a_full_study_are_asked_to_return_and_cost_nothing(market):
    (listed,) = market.launch().simulator.studies.values()
    market.complete(), market.complete()
    for _ in range(3):
        listed |= {"total_available_places": 3, "status": "ACTIVE"}  # Done on Prolific's site.
        extra = market.arrive().consent().hand_in()
        assert "All places" in extra.text
        assert market.simulator.submissions[extra.place.submission]["return_requested"]
        extra.leave()
    assert not market.sync().arrive()
    assert (Participation.objects.count(), market.simulator.spent) == (2, 400)


@only_prolific
def test_each_ending_has_its_own_code_and_only_finishing_is_paid(market, client):
    quiz = [{"text": "Ready?", "options": ["No", "Yes"], "answer": "Yes"}]
    decliner = market.launch({"comprehension": quiz}).arrive()
    decliner.page = client.post(decliner.entry, {"consent": "no"})
    failed = market.arrive().start().finish()
    (listed,) = market.simulator.studies.values()
    kinds = {code["code"]: code["code_type"] for code in listed["completion_codes"]}
    assert (kinds[decliner.hand_in().code], kinds[failed.hand_in().code]) == ("NO_CONSENT", "OTHER")
    assert not market.sync(times=2).paid()
    assert market.simulator.places() == 2
    assert [alert.title for alert in market.alerts()] == ["2 submitted without finishing"]


@only_mturk
@pytest.mark.parametrize(("repeat", "places"), [(True, 3), (False, 1)])
def test_a_worker_never_meets_an_item_twice(market, repeat, places):
    market.launch({"items": 3, "block_size": 1, "raters": 5}, repeat=repeat)
    for _ in range(places):
        assert market.complete(number=1).accepted
    assert "return this task" in market.arrive(number=1).start().text
    items = Trial.objects.filter(answers__isnull=False).values_list("item", flat=True)
    assert len(items) == len(set(items)) == len(market.sync().paid()) == places


@only_prolific
def test_only_a_signed_webhook_brings_the_next_reading_forward(market, client, monkeypatch):
    monkeypatch.setenv("PROLIFIC_WEBHOOK_SECRET", "made-up")
    market.launch().sync()
    right = base64.b64encode(hmac.digest(b"made-up", b"1{}", "sha256")).decode()
    for signature, status in (("wrong", 403), (right, 204), (right, 204)):
        headers = {"X-Prolific-Request-Timestamp": "1", "X-Prolific-Request-Signature": signature}
        reply = client.post("/hooks/prolific/", "{}", "application/json", headers=headers)
        assert reply.status_code == status
        assert (market.recruitment.sync_due <= timezone.now()) == (status == 204)


def test_a_panel_gets_its_own_id_back(client):
    study = make_study()
    back = "https://sona.example.org/credit?survey_code={id}&c={code}"
    set_recruiting(
        study, {"id_parameter": "participantId", "require_id": True, "completion_url": back}
    )
    assert client.get(f"{study.entry_path}?id=7").status_code == 400
    person = Person(client, study)
    person.entry = f"{study.entry_path}?participantId=a%26b"
    link = soup(person.start().finish().page).select_one("#exit")["href"]
    assert link == f"https://sona.example.org/credit?survey_code=a%26b&c={person.code}"


def test_sonas_credit_address_works_as_sona_shows_it(client):
    study, credit = make_study(), "https://sona.example.org/credit?experiment_id=1&survey_code="
    set_recruiting(study, {"require_id": True, "completion_url": f"{credit}XXXX"})
    assert client.post(f"{study.entry_path}?id=XXXX", {"consent": "yes"}).status_code == 400
    page = Person(client, study, "4711").start().finish().page
    assert soup(page).select_one("#exit")["href"] == f"{credit}4711"


def test_connect_gets_its_fixed_code_from_finishers_alone(client, admin_client):
    quiz = [{"text": "Ready?", "options": ["No", "Yes"], "answer": "Yes"}]
    easy, hard = make_study(), make_study(comprehension=quiz)
    options = {
        "id_parameter": "id",
        "invitations": 0,
        "completion_code": "C0DE42",
        "completion_url": "https://connect.example.org/done/{code}",
        "screened_out_url": "https://connect.example.org/partial?id={id}",
    }
    for study in (easy, hard):
        admin_client.post(reverse("study-recruiting", args=[study.pk, "link"]), options)
    finished, failed = (Person(client, study, "p1").start().finish() for study in (easy, hard))
    assert finished.code == Person(client, easy).start().finish().code == "C0DE42"
    assert [soup(each.page).select_one("#exit")["href"] for each in (finished, failed)] == [
        "https://connect.example.org/done/C0DE42",
        "https://connect.example.org/partial?id=p1",
    ]
    assert "C0DE42" not in failed.page.text


def test_an_invitation_admits_one_person_to_its_own_study(client, admin_client):
    study, other = make_study(), make_study()
    for each in (study, other):
        set_recruiting(each, {"invitations": 2})
    file = admin_client.get(reverse("study-invitations", args=[study.pk])).getvalue()
    links = [row["link"] for row in csv.DictReader(file.decode("utf-8-sig").splitlines())]
    assert client.get(links[0]).status_code == 200 and not Participation.objects.exists()
    for link in links * 2:
        client.post(link, {"consent": "yes"})
    for link in (
        study.entry_path,
        links[0].replace("=1.", "=3."),
        links[0].replace(study.code, other.code),
    ):
        assert client.post(link, {"consent": "yes"}).status_code == 400
    assert Participation.objects.count() == 2


def test_any_script_is_intact_from_import_to_page_to_export(client, admin_client, tmp_path):
    row = {"item": "1", "label": "🚀東京é", "document": "In 🚀東京é", "explanation": "Because"}
    write_explanations(file := tmp_path / "e.jsonl", [row | {"condition": c} for c in "ab"])
    settings = {"explanations": file, "raters": 1, "show_document": True}
    study = launch_study(study=create_from_settings(project=project_named(), settings=settings))
    person = Person(client, study).start()
    shown = [soup(person.page).select_one(name).text.strip() for name in ("#label", "#document")]
    assert shown == ["🚀東京é", "In 🚀東京é"]
    person.finish(), Person(client, study).start().finish()
    answers = admin_client.get(reverse("study-download", args=[study.pk, "answers.csv"]))
    rows = csv.DictReader(answers.getvalue().decode("utf-8-sig").splitlines())
    assert [each["topic"] for each in rows] == ["🚀東京é"] * 2
