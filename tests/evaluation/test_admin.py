import io
import shutil
import subprocess
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evaluation.admin.explanations import heat_map
from evaluation.models import Corpus, Document, Job, Participant, Study, Training
from evaluation.studies.launch import launch_study
from evaluation.workflows.rehearsal import start_rehearsal
from modeling.readings import Reading, Token
from tests.support.samples import Person, make_study, soup

pytestmark = pytest.mark.django_db

SAVED_BY_A_SPREADSHEET = (
    "\ufeffMy survey;\r\n\r\nQuestion;Region\r\nWhere is 🚀東京é?;NA\r\n;\r\nWhy tea?;EU\r\n"
    "Which bus?;NA\r\nWhat time?;EU\r\n"
    "Who drives?;NA\r\nHow far?;EU\r\nWhose hat?;NA\r\nWhen is it?;EU\r\n"
)


def upload(client, content, name="corpus.csv"):
    form = {"file": SimpleUploadedFile(name, content.encode())}
    return client.post(reverse("corpus-upload"), form, follow=True)


def import_sample(client):
    address = upload(client, SAVED_BY_A_SPREADSHEET).request["PATH_INFO"]
    client.post(address, {"text_column": "Question", "label_column": "Region"})
    return address


def readable(content):
    """The text of a download, out of its container."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    if content.startswith(b"%PDF"):
        if not shutil.which("pdftotext"):
            pytest.skip("needs pdftotext")
        return subprocess.run(["pdftotext", "-", "-"], input=content, capture_output=True).stdout
    return content


def next_step(client):
    return soup(client.get(reverse("home"))).select_one(".path [aria-current] a").text


def test_a_file_saved_by_a_spreadsheet_imports_like_a_clean_one(admin_client):
    import_sample(admin_client)
    assert list(Document.objects.order_by("number").values_list("text", "label"))[:2] == [
        ("Where is 🚀東京é?", "NA"),
        ("Why tea?", "EU"),
    ]


def test_an_unreadable_upload_is_explained_and_not_kept(admin_client):
    page = upload(admin_client, '{"text": "a", "label": "b"}\n{oops\n', "bad.jsonl")
    assert "bad.jsonl" in soup(page).select_one(".sp .error").text
    assert not Corpus.objects.exists()


def test_a_bad_row_stops_the_whole_import(admin_client):
    address = upload(admin_client, "text,label\none,a\ntwo,b\nthree,\nfour,a\n").request[
        "PATH_INFO"
    ]
    page = admin_client.post(address, {"text_column": "text", "label_column": "label"})

    assert "row 4" in soup(page).select_one(".sp .error").text
    assert not Document.objects.exists()


def test_home_points_at_the_next_step(admin_client, client):
    assert next_step(admin_client) == "Upload a corpus"
    address = import_sample(admin_client)
    assert next_step(admin_client) == "Train the models"
    admin_client.post(address, {"preset": "best", "folds": 2, "seed": 0})
    assert next_step(admin_client) == "See the training"
    study = make_study(items=3, launch=False)
    assert next_step(admin_client) == "Preview and launch"
    launch_study(study=study)
    assert next_step(admin_client) == "Watch it fill"
    for _ in range(2):
        Person(client, study).start().finish()
    assert next_step(admin_client) == "See the results"


def test_a_double_click_trains_once_and_cancel_stops_it(admin_client):
    address = import_sample(admin_client)
    for _ in range(2):
        admin_client.post(address, {"preset": "best", "folds": 2, "seed": 0})
    training = Training.objects.get()
    admin_client.post(reverse("job-cancel", args=[training.job_id]))

    assert b"Start again" in admin_client.get(training.get_absolute_url()).content


@pytest.mark.parametrize("collapsed", [True, False])
def test_the_models_page_warns_when_p_has_collapsed(admin_client, collapsed):
    admin_client.post(import_sample(admin_client), {"preset": "paper", "folds": 2, "seed": 0})
    training = Training.objects.get()
    balance = {"histogram": [9] + [0] * 9, "replaced_share": 0.02, "collapsed": collapsed}
    balance |= {"median": 0.05, "tagged_share": 0.4}
    model = training.trained.create(name="kw-attn", scores=[1], balance=balance)
    held_out = {"fold": 0, "probability": 1, "explainable": True, "reading": {}}
    for document in training.corpus.documents.all():
        model.predictions.create(document=document, label=document.label, **held_out)
    Job.objects.update(state=Job.State.DONE)

    assert (b"has collapsed" in admin_client.get(training.get_absolute_url()).content) is collapsed


def test_the_heat_map_keeps_the_whole_document():
    tokens = [Token("dog", 2, 5, "canine", 0.8, 0.5), Token("barks", 7, 12, None, 0.2, 0)]
    shades = heat_map("A Dog, barks!", Reading("Animals", 0.9, tokens))

    assert "".join(shade.text for shade in shades) == "A Dog, barks!"
    assert [(s.text, s.heat) for s in shades if s.token] == [("Dog", 100), ("barks", 25)]


def test_ten_previews_store_nothing(admin_client):
    study = make_study()
    for _ in range(10):
        visitor = Person(admin_client, study)
        visitor.entry = reverse("study-preview", args=[study.pk])
        assert visitor.start().finish().code == "PREVIEW"
    assert not Participant.objects.exists()


def test_a_launched_study_refuses_an_edit(admin_client):
    study = make_study()
    address = reverse("study-edit", args=[study.pk])

    assert b"Make a copy" in admin_client.post(address, {"raters": 9}).content
    assert Study.objects.get().design.raters == 1


def test_a_drafts_results_say_what_to_do(admin_client):
    address = reverse("study-results", args=[make_study(launch=False).pk])
    assert b"Launch or rehearse it" in admin_client.get(address, follow=True).content


def test_every_page_and_file_of_a_rehearsal_says_simulated(admin_client, client):
    rehearsal = start_rehearsal(study=make_study(launch=False))
    Study.objects.update(name="Unremarkable")
    assert "simulated" in Person(client, rehearsal).start().finish().text

    results = admin_client.get(reverse("study-results", args=[rehearsal.pk]))
    for address in (reverse("home"), reverse("study-list"), rehearsal.get_absolute_url()):
        assert soup(admin_client.get(address)).select(".sp .simulated")
    assert soup(results).select(".sp .simulated")
    files = soup(results).select("a[href*='/files/']")
    assert len(files) >= 3
    for link in files:
        download = admin_client.get(link["href"])
        assert "simulated" in download["Content-Disposition"]
        assert b"simulated" in readable(download.getvalue()).lower(), link["href"]
