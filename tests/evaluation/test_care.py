import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from evaluation.corpora.uploads import import_corpus
from evaluation.errors import Refused
from evaluation.models import Corpus, Participation
from evaluation.studies.drafts import change_study
from evaluation.studies.launch import launch_study, resume_study
from evaluation.studies.progress import study_progress
from evaluation.training.crossfit import start_training
from modeling.tagging.documents import Knowledge
from tests.support.samples import Person, make_study, soup

pytestmark = pytest.mark.django_db

CARE = {
    "ethics_approval": "Board 2026/17",
    "content_warning": "Some texts mention spiders.",
    "support_contacts": "Ask at the front desk.",
}


def mark_its_corpus(admin_client, study):
    rows = ContentFile(b"text,label\na,x\nb,y\nc,x\nd,y\n", "posts.csv")
    corpus = import_corpus(project=study.project, file=rows)
    study.explanations.items.update(document=corpus.documents.first())
    admin_client.post(reverse("corpus-sensitive", args=[corpus.pk]))
    study.refresh_from_db()
    return study


def test_marking_a_corpus_stops_a_study_that_was_launched_without_care(admin_client):
    study = mark_its_corpus(admin_client, make_study())
    assert study.state == "paused"
    with pytest.raises(Refused, match="marked sensitive"):
        resume_study(study=study)


def test_a_study_on_a_sensitive_corpus_launches_only_with_care(admin_client):
    study = mark_its_corpus(admin_client, make_study(launch=False))
    with pytest.raises(Refused, match="ethics_approval, content_warning, support_contacts"):
        launch_study(study=study)
    assert launch_study(study=change_study(study=study, sensitive=False, **CARE)).design.sensitive


def test_people_are_warned_and_can_leave_with_their_code(client):
    study = make_study(items=3, sensitive=True, **CARE)
    person = Person(client, study)
    assert "spiders" in soup(client.get(person.entry)).text
    assert "front desk" in person.start().answer().text

    person.page = client.post(person.address, {"leave": "yes"})
    left = Participation.objects.get()
    assert (person.code, left.state) == (left.completion_code, "withdrawn")
    assert left.finished_at and "front desk" in person.text
    for _ in range(2):
        Person(client, study).start().finish()
    assert study_progress(study).full


def test_other_studies_give_no_code_for_leaving(client):
    person = Person(client, make_study()).start()
    person.page = client.post(person.address, {"leave": "yes"})
    assert not person.code


def test_a_sensitive_corpus_is_not_sent_to_another_service(admin_client, monkeypatch):
    monkeypatch.setenv("STUDYPLATFORM_BABELNET_KEY", "made-up")
    mark_its_corpus(admin_client, make_study(launch=False))
    with pytest.raises(Refused, match="offline"):
        start_training(corpus=Corpus.objects.get(), knowledge=Knowledge("babelnet"))
