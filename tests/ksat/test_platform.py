import json
import zipfile
from contextlib import nullcontext
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from evaluation.corpora import import_corpus
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import run_job
from evaluation.ksat.explanations import build_with_attn
from evaluation.ksat.figure import figure_of
from evaluation.ksat.runs import delete_run
from evaluation.models import ExplanationSet
from evaluation.models.ksat import KsatRun
from evaluation.projects import project_named
from evaluation.studies.checks import launch_blockers
from evaluation.studies.drafts import create_study
from tests.ksat.reviews import SCHEME, reviews
from tests.support.samples import soup

pytestmark = pytest.mark.django_db(transaction=True)

FORM = {"scheme": "own", "folds": 2, "tuning_epochs": 1, "epsilon": 0.1, "bias_weight": 0.1}
FORM |= {"device": "cpu", "seed": 0}


@pytest.fixture(scope="module")
def child(encoder_folder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STUDYPLATFORM_ENCODER", encoder_folder)
        patch.setenv("STUDYPLATFORM_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("OMP_NUM_THREADS", "1")
        with TorchProcess() as process:
            for module in ("ksat.jobs", "ksat.commands", "training", "studies.simulation"):
                patch.setattr(f"evaluation.{module}.TorchProcess", lambda: nullcontext(process))
            yield


def command(*arguments):
    output = StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def imported(frame):
    file = ContentFile(frame.to_csv(index=False).encode(), "cafes.csv")
    return import_corpus(project=project_named(), file=file)


def submit(client, corpus, scheme, **changes):
    file = ContentFile(scheme.encode(), "mine.toml")
    return client.post(reverse("ksatrun-create", args=[corpus.pk]), FORM | {"file": file} | changes)


def test_from_a_sensitive_scheme_to_the_report_of_a_rehearsed_study(
    child, admin_client, client, tmp_path, capfd, caplog
):
    frame = reviews()
    frame["text"] = frame["text"].str.replace("Monday", "<b>Monday")
    corpus = imported(frame)
    for _ in range(2):
        submit(admin_client, corpus, "sensitive = true" + SCHEME, group="author", models=["tree"])
    run = KsatRun.objects.get()
    run_job(run.job_id)
    run = KsatRun.objects.get()
    assert run.job.done, run.job.message
    assert run.corpus.sensitive
    folds = list(run.predictions.order_by("document__number").values_list("fold", flat=True))
    assert folds[0::3] == folds[1::3] == folds[2::3] and set(folds) == {0, 1}
    assert "The scheme's tree" in soup(admin_client.get(run.get_absolute_url())).text

    prediction = run.predictions.filter(document__text__contains="<b>", true_outcome=2).first()
    address = reverse("ksatrun-post", args=[run.pk, prediction.document.number])
    page = soup(admin_client.get(address))
    assert "<b>Monday" in page.select_one(".ksat-graph").text and "not a clinical" in page.text
    assert len(page.select(".ksat-graph path")) == sum(map(sum, prediction.reading["links"])) > 0
    assert len(page.select(".ksat-layers tbody tr")) == 3 + 1
    figure = figure_of(prediction)
    for column, (_, neighbours) in enumerate(figure["neighbours"]):
        assert {each.prediction.fold for each in neighbours} == {prediction.fold}
        distances = [each.distances[column] for each in neighbours]
        assert distances == sorted(distances)
    assert min(figure["mean_distances"], key=lambda row: row[1][1])[0] == "Great"
    client.force_login(User.objects.create_user("outsider", is_staff=True))
    assert client.get(address).status_code == 404

    with pytest.raises(Refused, match="--models attn"):
        build_with_attn(run=run)
    command("train", corpus.pk, "--models", "attn", "--preset", "paper", "--folds", 2)
    built = command("explain", "--ksat", run.pk, "--items", 9, "--fallback", "nearest")
    explanations = ExplanationSet.objects.get(pk=built["explanations"])
    assert build_with_attn(run=run, items=9, fallback="nearest") == explanations
    assert [each.name for each in explanations.conditions.all()] == ["attn", "ksat"]
    for item in explanations.items.all():
        held_out = run.predictions.get(document=item.document)
        assert run.scheme.outcomes[held_out.outcome].name == item.true_label
        assert [each.label for each in item.stimuli.all()] == [item.true_label] * 2
        assert "Steps: Tasty?" in item.stimuli.last().content["text"]
    assert "ATTN's random folds" in soup(admin_client.get(explanations.get_absolute_url())).text
    with pytest.raises(Refused, match="Delete them first"):
        delete_run(run=run)

    study = create_study(explanations=explanations, name="Careless")
    assert "ethics_approval" in launch_blockers(study)[0]
    care = "ethics_approval = 'B/1'\ncontent_warning = 'Soup.'\nsupport_contacts = 'The desk.'"
    design = f"explanations = {explanations.pk}\nraters = 2\nblock_size = 6\n{care}"
    (tmp_path / "study.toml").write_text(design)
    draft = command("study", "create", tmp_path / "study.toml")
    rehearsal = command("study", "rehearse", draft["study"], "--recruiter", "link")
    report = command("study", "report", rehearsal["study"], "--out", tmp_path / "report")
    assert set(report["outcomes"]["conf"]) == {"attn", "ksat"}

    with zipfile.ZipFile(tmp_path / "report" / "archive.zip") as files:
        shared = "".join(files.read(name).decode(errors="ignore") for name in files.namelist())
    written = (shared + caplog.text + "".join(capfd.readouterr())).lower()
    assert not [word for word in ("delicious", "waiter", "parked") if word in written]


def test_compare_honours_the_corpuss_own_split(child, tmp_path):
    reviews().assign(Split=["train"] * 45 + ["test"] * 15).to_csv(tmp_path / "c.csv", index=False)
    (tmp_path / "s.toml").write_text(SCHEME, encoding="utf-8")
    asked = ["compare", tmp_path / "c.csv", "--scheme", tmp_path / "s.toml", "--models", "TFIDF"]
    own, grouped = command(*asked), command(*asked, "--group", "author", "--folds", 2)
    assert (own["splits"], own["tested"], own["models"]["tfidf"]["accuracy"]) == ("split", 15, 1)
    assert (grouped["splits"], grouped["tested"]) == ("group", 60)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--fine-tune"], "--fine-tune needs --scheme"),
        (["--scheme", "cssrs", "--preset", "paper"], "--preset does not go with --scheme"),
        (["--scheme", "absent.toml"], "one of: cssrs, restaurants"),
    ],
)
@pytest.mark.parametrize("name", ["train", "compare"])
def test_bad_flags_are_refused(name, flags, cause):
    with pytest.raises(CommandError, match=cause):
        command(name, "corpus.csv", *flags)


def test_a_scheme_that_does_not_fit_changes_nothing(admin_client):
    corpus = imported(reviews())
    scheme = "sensitive = true" + SCHEME.replace("Poor", "Grim")
    assert "is no outcome" in soup(submit(admin_client, corpus, scheme)).text
    assert "mine.toml: it is not valid TOML" in soup(submit(admin_client, corpus, "[")).text
    corpus.refresh_from_db()
    assert not corpus.sensitive and not KsatRun.objects.exists()
