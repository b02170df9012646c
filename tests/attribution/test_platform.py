import json
from contextlib import nullcontext
from io import StringIO
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from evaluation.core.projects import project_named
from evaluation.corpora.uploads import import_corpus
from evaluation.errors import Refused
from evaluation.jobs import torch_work
from evaluation.jobs.runner import run_job
from evaluation.models import ExplanationSet, Membership, Stimulus
from evaluation.models.attribution import AttributionRun
from modeling.errors import ModelingError
from tests.attribution.planted import notes
from tests.support.samples import soup

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def work_in_this_process(monkeypatch):
    def call(function, **arguments):
        try:
            return json.loads(json.dumps(torch_work.FUNCTIONS[function](**arguments)))
        except ModelingError as error:
            raise Refused(str(error)) from error

    child = nullcontext(SimpleNamespace(call=call))
    monkeypatch.setattr("evaluation.training.attribution.TorchProcess", lambda: child)


def command(*arguments):
    output = StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def test_two_commands_lead_from_a_model_and_bare_texts_to_a_link(planted_folder, tmp_path, client):
    notes()[["text"]].to_csv(tmp_path / "notes.csv", index=False)
    asked = ["explain", "--model", planted_folder, "--corpus", tmp_path / "notes.csv"]
    built = command(*asked, "--methods", "Occlusion, random", "--label-names", "Dry,Wet")
    assert built["items"] == len(set(notes()["text"]))
    assert list(built["faithfulness"]) == ["occlusion", "random"]
    assert set(Stimulus.objects.values_list("label", "item__true_label")) == {
        ("Dry", ""),
        ("Wet", ""),
    }
    assert planted_folder not in str(built["notes"])
    launched = command("study", "create", "--launch")
    assert launched["state"] == "open" and client.get(launched["link"]).status_code == 200
    with pytest.raises(CommandError, match="no labels to train on"):
        command("train", AttributionRun.objects.get().corpus_id)


def test_the_site_explains_a_model_but_only_an_administrator_names_a_folder(
    planted_folder, admin_client, client
):
    table = notes().assign(Split=["train"] * 20 + ["test"] * 20).to_csv(index=False)
    corpus = import_corpus(project=project_named(), file=ContentFile(table.encode(), "notes.csv"))
    editor = User.objects.create_user("editor", is_staff=True)
    Membership.objects.create(project=corpus.project, user=editor, role="editor")
    client.force_login(editor)
    address = reverse("attributionrun-create", args=[corpus.pk])
    form = {"model": planted_folder, "methods": ["attention", "random"], "items": 6, "seed": 0}
    for folder in (planted_folder, "~/model", "../model", ".", "tests/attribution"):
        assert "Only an administrator" in soup(client.post(address, form | {"model": folder})).text
    assert "split has only 20" in soup(admin_client.post(address, form | {"items": 21})).text
    assert not AttributionRun.objects.exists()

    admin_client.post(address, form | {"label_names": "a, b, c"})
    run_job((failed := AttributionRun.objects.get()).job_id)
    assert "but 3 names were given" in soup(client.get(failed.get_absolute_url())).text
    assert client.post(reverse("attributionrun-delete", args=[failed.pk])).url == address

    for _ in range(2):
        admin_client.post(address, form)
    run_job((run := AttributionRun.objects.get()).job_id)
    page = soup(client.get(run.get_absolute_url(), follow=True))
    assert "Comprehensiveness" in page.text and page.select("mark[data-strength='3']")
    items = ExplanationSet.objects.get().items.all()
    assert sorted(item.true_label for item in items) == ["Fishy"] * 3 + ["Plain"] * 3
    assert all(item.document.number > 20 and item.document.text == item.text for item in items)
    client.post(reverse("explanationset-delete", args=[items[0].explanations_id]))
    assert not AttributionRun.objects.exists()


def test_a_column_that_is_merely_called_group_does_not_shrink_the_set(
    planted_folder, tmp_path, capsys
):
    notes().assign(group=["men", "women"] * 20).to_csv(tmp_path / "notes.csv", index=False)
    asked = ["explain", "--model", planted_folder, "--corpus", tmp_path / "notes.csv"]
    asked += ["--methods", "random"]
    assert command(*asked)["items"] == len(set(notes()["text"]))
    assert "not used as the group" in capsys.readouterr().err
    with pytest.raises(CommandError, match=r"Only 2 .* one from each group"):
        command(*asked, "--group", "group", "--items", 5)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model m", "with --corpus FILE"),
        ("--methods lime", "--methods needs --model"),
        ("--model m --controls", "--controls does not go with --model"),
        ("--model m --corpus c.csv --methods shap", "Unknown method 'shap'"),
    ],
)
def test_bad_flags_are_refused(flags, cause):
    with pytest.raises(CommandError, match=cause):
        command("explain", *flags.split())
