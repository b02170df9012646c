"""Bringing a table or a study file through the site."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from evaluation.core.projects import project_named
from evaluation.models import ExplanationSet, Study
from evaluation.studies import uploaded_study
from evaluation.studies.launch import launch_study
from tests.support.builder import Builder
from tests.support.samples import soup, stimulus_rows, table_study, write_table
from tests.support.screens import MARKUP, study_of_everything

pytestmark = pytest.mark.django_db

TABLE = f"item,condition,role,output\n1,a,,{MARKUP}\n1,b,,OK مرحبا بالعالم\n2,a,practice,Try\n"


def file(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return file("study.zip", packed.getvalue())


def send(client, route, files):
    form = {"file": files, "project": project_named().pk}
    return client.post(reverse(route), form, follow=True)


def test_a_table_is_imported_shown_as_text_and_never_called_explanations(admin_client):
    page = soup(send(admin_client, "stimuli-import", file("outputs.csv", TABLE)))
    assert "Items with the role practice: 1." in page.select_one("#understood").text
    cells = [(each.text, each["dir"]) for each in page.select(".cells dd")]
    assert cells == [(MARKUP, "ltr"), ("OK مرحبا بالعالم", "rtl"), ("Try", "ltr")]

    stimuli = ExplanationSet.objects.get()
    practice = soup(admin_client.get(stimuli.get_absolute_url(), {"role": "practice"}))
    assert [each.text for each in practice.select("article h2")] == ["Item 2"]
    form = Builder(admin_client, reverse("study-create", args=[stimuli.pk]))
    pages = [page, soup(form.page), soup(admin_client.get(form.save().url))]
    launch_study(study=Study.objects.get())
    pages += [soup(admin_client.get(Study.objects.get().get_absolute_url()))]
    for each in pages:
        for label in each.select("#id_task, #language-and-all-other-wording-card"):
            label.decompose()  # Other tasks, and the keys of the wording.
        assert "explanation" not in each.select_one(".sp").text.lower()
    assert "explanation" not in soup(admin_client.get(reverse("home"))).select_one(".path").text


def test_a_table_of_one_condition_says_why_it_makes_no_study(admin_client):
    form = {"file": file("one.csv", "item,condition,output\n1,a,x\n")}
    page = admin_client.post(reverse("stimuli-import") + "?then=study", form, follow=True)
    assert "this set has one" in page.text


def test_an_exported_zip_makes_the_same_study(admin_client, tmp_path):
    study = study_of_everything(tmp_path)
    export = admin_client.get(reverse("study-export", args=[study.pk])).getvalue()
    send(admin_client, "study-import", file("study-1.zip", export))
    again = launch_study(study=Study.objects.exclude(pk=study.pk).get())
    assert again.frozen.sha256 == study.frozen.sha256


@pytest.mark.parametrize("loose", [True, False])
def test_a_study_file_comes_loose_or_in_a_zipped_folder(admin_client, loose):
    files = {"Mine.toml": 'stimuli = "t.csv"\nraters = 2', "t.csv": TABLE}
    folder = {f"mine/{name}": text for name, text in files.items()} | {"__MACOSX/._Mine.toml": "?"}
    sent = [file(*each) for each in files.items()] if loose else zipped(folder)
    send(admin_client, "study-import", sent)
    assert (Study.objects.get().name, Study.objects.get().design.raters) == ("Mine", 2)


def test_an_upload_can_name_only_what_came_with_it(admin_client, tmp_path, monkeypatch):
    other = table_study(tmp_path, launch=False).explanations
    on_the_server = tmp_path / "outputs.csv"
    refused = {
        f'stimuli = "{on_the_server}"': "was not uploaded",
        f'stimuli = "{"../" * 9}{on_the_server}"': "was not uploaded",
        f'stimuli = "t.csv"\ntask = "preference"\npairs = "{on_the_server}"': "was not uploaded",
        'stimuli = "~no-such-user/t.csv"': "only the files that come with it",
        'stimuli = "lost.csv"': "“lost.csv”, which was not uploaded",
        f"stimuli = {other.pk}": "brings its own table",
        'stimuli = "t.csv"\nactor = "x"': "no setting called actor",
        "stimuli = = 1": "not valid TOML",
    }
    uploads = [(zipped({"study.toml": t, "t.csv": TABLE}), cause) for t, cause in refused.items()]
    uploads += [
        (zipped({"t.csv": TABLE}), "no study.toml"),
        (zipped({"a.toml": "", "b.toml": ""}), "several study files"),
        (zipped({"study.toml": "#" * 5000}), "too large"),
        (file("study.zip", "not a zip"), "cannot be unpacked"),
    ]
    monkeypatch.setattr(uploaded_study, "MOST_UNPACKED_BYTES", 4000)
    for upload, cause in uploads:
        assert cause in soup(send(admin_client, "study-import", upload)).select_one(".error").text
    assert (Study.objects.count(), ExplanationSet.objects.count()) == (1, 1)


def test_the_command_says_what_an_import_understood(tmp_path):
    table, printed = write_table(tmp_path / "t.csv", stimulus_rows()), io.StringIO()
    call_command("study", "create", "--stimuli", str(table), stdout=printed)
    assert "The table has 6 items under “secret-old” and “secret-new”." in printed.getvalue()
