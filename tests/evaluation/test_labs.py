import json
import re
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core import serializers
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

from evaluation.admin.urls import urlpatterns
from evaluation.core.projects import create_project, set_member, set_retention
from evaluation.corpora.uploads import import_corpus
from evaluation.errors import Refused
from evaluation.models import Answer, AuditEntry, Participant, Participation, Study
from evaluation.studies.launch import close_study
from evaluation.studies.progress import study_progress
from evaluation.training.crossfit import start_training
from evaluation.workflows.privacy import forget_expired_ids
from tests.support.samples import Person, make_study, soup

pytestmark = pytest.mark.django_db


def researcher(name):
    return User.objects.create_user(name, is_staff=True)


def stored():
    """Everything in our tables, but for the log."""
    models = set(apps.get_app_config("evaluation").get_models()) - {AuditEntry}
    return {
        model.__name__: serializers.serialize("json", model.objects.order_by("pk"))
        for model in models
    }


@pytest.fixture
def lab(client):
    """A project with one record of each kind, and a study that one person has finished."""
    project = create_project(name="Secret lab", owner=researcher("owner"))
    rows = ContentFile(b"text,label\na,x\nb,y\nc,x\nd,y\ne,x\nf,y\ng,x\nh,y\n", "secret.csv")
    start_training(corpus=import_corpus(project=project, file=rows), folds=2)
    study = make_study(project=project)
    Person(client, study, "secret-student").start().finish()
    return study


def addresses():
    """Every route, with every id that is in use."""
    ids = {
        pk
        for name in (
            "Project",
            "Corpus",
            "Training",
            "Job",
            "ExplanationSet",
            "Study",
            "Participation",
        )
        for pk in apps.get_model("evaluation", name).objects.values_list("pk", flat=True)
    }
    for pattern in urlpatterns:
        route = str(pattern.pattern).replace("<str:name>", "answers.csv")
        for address in {re.sub("<.*?>", str(pk), route) for pk in ids}:
            yield f"/admin/{address}", "<" in route


@pytest.mark.parametrize("who", ["stranger", "participant"])
def test_without_an_account_every_route_asks_to_sign_in(client, lab, who):
    if who == "participant":
        Person(client, lab).start()
    for address, _ in addresses():
        assert client.get(address).url.startswith(reverse("admin:login"))
        assert client.post(address).url.startswith(reverse("admin:login"))


def test_a_member_of_another_project_gets_nothing_from_any_route(client, lab):
    outsider = researcher("outsider")
    # Far from the lab's ids, so that no address below is the outsider's own.
    own = type(lab.project).objects.create(pk=10**6, name="Elsewhere")
    set_member(project=own, username="outsider", role="owner", can_spend=True)
    client.force_login(outsider)
    before = stored()

    for address, names_a_record in addresses():
        if str(own.pk) in address:
            continue
        for response in (client.get(address), client.post(address)):
            assert not names_a_record or response.status_code in (404, 405), address
            assert b"secret" not in response.getvalue().lower(), address
    assert client.get(reverse("admin:auth_user_changelist")).status_code == 403
    assert stored() == before


def test_a_viewer_changes_nothing_and_sees_no_ids_on_any_route(client, lab):
    client.force_login(researcher("viewer"))
    set_member(project=lab.project, username="viewer", role="viewer", can_spend=False)
    before = stored()

    assert b"Secret study" in client.get(lab.get_absolute_url()).content
    assert client.post(reverse("study-close", args=[lab.pk])).status_code == 403
    for address, _ in addresses():
        for response in (client.get(address), client.post(address, {"reason": "Because"})):
            assert b"secret-student" not in response.getvalue(), address
    assert stored() == before


def test_only_an_owner_manages_members_and_one_always_remains(client, lab):
    client.force_login(researcher("editor"))
    set_member(project=lab.project, username="editor", role="editor", can_spend=False)
    promotion = {"username": "editor", "role": "owner", "can_spend": "on"}

    assert (
        client.post(reverse("project-member", args=[lab.project_id]), promotion).status_code == 403
    )
    with pytest.raises(Refused, match="needs an owner"):
        set_member(project=lab.project, username="owner", role=None, can_spend=False)


def test_only_an_administrator_grants_the_right_to_spend(client, admin_client):
    def save(who, **fields):
        response = who.post(address, {"username": "student", "role": "owner"} | fields)
        return response.status_code, project.memberships.get().can_spend

    client.force_login(researcher("student"))
    client.post(reverse("project-list"), {"name": "Mine"})
    project = apps.get_model("evaluation", "Project").objects.get()
    address = reverse("project-member", args=[project.pk])

    assert not project.memberships.get().can_spend
    assert save(client, can_spend="on") == (403, False)
    assert save(admin_client, can_spend="on") == (302, True)
    assert save(client) == (302, True)
    assert save(client, stop_spending="") == (302, False)


def test_the_upgrade_keeps_only_the_spending_that_an_administrator_granted(admin_user, lab):
    lab.project.memberships.update(can_spend=True)
    for name, actors in {"trusted": ["admin"], "friend": ["admin", "owner"]}.items():
        lab.project.memberships.create(user=researcher(name), role="editor", can_spend=True)
        for actor in actors:
            subject = f"Project {lab.project_id}, Secret lab, {name}: editor, who may spend"
            lab.project.audit.create(actor=actor, action="project member", subject=subject)

    upgrade = import_module("evaluation.migrations.0006_confirmed_spending_and_revoked_invitations")
    upgrade.mark_unconfirmed_spending(apps, None)

    marked = lab.project.memberships.filter(spending_unconfirmed=True)
    assert [member.user.username for member in marked] == ["owner", "friend"]


def test_the_audit_log_reads_as_sentences(admin_client, lab):
    stored_earlier = {
        "study approval rule": "Changed who is paid automatically.",
        "study download answers.csv": "Downloaded answers.csv.",
        "study decide reject": "Rejected a submission.",
        "ksatrun delete": "Deleted the KSAT run.",
        "project list": "Created the project.",
    }
    for action in stored_earlier:
        AuditEntry.objects.create(project=lab.project, actor="owner", action=action)
    admin_client.post(reverse("study-pause", args=[lab.pk]))

    log = soup(admin_client.get(lab.project.get_absolute_url())).select("table")[-1]
    shown = [cell.text for cell in log.select("td:nth-child(3)")]
    assert shown[5::-1] == [*stored_earlier.values(), "Paused the study."]


def test_changes_and_downloads_are_logged_but_refusals_are_not(admin_client, lab):
    AuditEntry.objects.all().delete()
    admin_client.get(lab.get_absolute_url())
    admin_client.post(reverse("study-delete", args=[lab.pk]))
    admin_client.post(reverse("study-pause", args=[lab.pk]))
    admin_client.get(reverse("people-download", args=[lab.pk]))

    assert list(AuditEntry.objects.values_list("actor", "action")) == [
        ("admin", f"Downloaded study-{lab.pk}-participants.csv."),
        ("admin", "Paused the study."),
    ]


def test_ids_and_codes_download_for_editors(admin_client, lab):
    text = admin_client.get(reverse("people-download", args=[lab.pk])).getvalue().decode()
    assert f"secret-student,completed,3,{Participation.objects.get().completion_code}" in text


def test_no_address_or_browser_is_stored(client):
    client.defaults |= {"REMOTE_ADDR": "127.0.0.77", "HTTP_USER_AGENT": "Oddbrowser"}
    assert Person(client, make_study()).start().finish().code
    assert not re.search(r"127\.0\.0\.77|Oddbrowser", str(stored()))


def test_a_person_is_exported_then_erased_from_every_study(admin_client, client, lab):
    second = make_study(project=lab.project)
    working = Person(client, second, "secret-student").start().answer()
    first = Participation.objects.earliest("pk")

    data = json.loads(admin_client.get(reverse("person-export", args=[first.pk])).getvalue())
    assert (data["id"], [len(each["answers"]) for each in data["studies"]]) == (
        "secret-student",
        [3, 1],
    )

    admin_client.post(reverse("person-erase", args=[first.pk]))
    assert working.answer().page.status_code == 404
    assert "secret-student" not in str(stored()) + str(AuditEntry.objects.values())
    assert not Answer.objects.exists()
    assert study_progress(lab).people["erased"] == 1
    assert study_progress(lab).counted_answers == 0


def test_retention_forgets_ids_some_days_after_closing_and_keeps_answers(lab):
    def id_after_sweep():
        forget_expired_ids()
        return Participant.objects.get().external_id

    set_retention(project=lab.project, days=30)
    assert id_after_sweep() == "secret-student"
    close_study(study=lab)
    assert id_after_sweep() == "secret-student"
    Study.objects.update(closed_at=timezone.now() - timedelta(days=31))
    assert id_after_sweep() == Participant.objects.get().pseudonym
    assert Answer.objects.count() == 3


def test_an_administrators_upload_does_not_default_to_anothers_project(admin_client, lab):
    assert admin_client.get(reverse("corpus-upload")).context["form"]["project"].value() is None
    with pytest.raises(Refused, match="taken"):
        create_project(name="My project", owner=researcher("squatter"))
