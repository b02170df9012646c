import json
import zipfile
from contextlib import nullcontext
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.urls import reverse

from evaluation.core.projects import project_named
from evaluation.corpora.uploads import import_corpus
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import run_job
from evaluation.models import Corpus, ExplanationSet, Membership, Stimulus, Training
from evaluation.models.ksat import KsatRun
from evaluation.studies.checks import launch_blockers
from evaluation.studies.drafts import create_study
from evaluation.training.ksat.explanations import build_with_attn
from evaluation.training.ksat.figure import figure_of, layer_cells
from evaluation.training.ksat.runs import delete_run
from tests.ksat.reviews import SCHEME, TASTY, reviews
from tests.support.samples import soup

pytestmark = pytest.mark.django_db(transaction=True)

FORM = {"scheme": "own", "folds": 2, "tuning_epochs": 1, "epsilon": 0.1, "bias_weight": 0.1}
FORM |= {"device": "cpu", "seed": 0}


@pytest.fixture(scope="module")
def child(encoder_folder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STUDYPLATFORM_ENCODER", encoder_folder)
        patch.setenv("STUDYPLATFORM_CACHE", str(tmp_path_factory.mktemp("cache")))
        with TorchProcess() as process:
            for module in (
                "training.ksat.jobs",
                "training.ksat.runs",
                "management.ksat",
                "training.crossfit",
                "workflows.simulated_crowd",
            ):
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
    unasked = soup(submit(admin_client, corpus, "sensitive = true" + SCHEME))
    assert "Tick the box" in unasked.text and not Corpus.objects.get().sensitive
    assert [each["value"] for each in unasked.select("[name=scheme]")][-1] == "cssrs"
    chosen = {"group": "author", "models": ["tree"], "mark_sensitive": True}
    for _ in range(2):
        submit(admin_client, corpus, "sensitive = true" + SCHEME, **chosen)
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
    measured = (prediction.reading[f"{part}_contributions"] for part in ("sentence", "concept"))
    assert [int(each.text.replace("−", "-")) for each in page.select(".contribution")] == [
        round(100 * value) for part in measured for value in part
    ]
    assert len(page.select(".ksat-layers tbody tr")) == 3 + 1
    assert "concepts and text together" in page.select(".figures dd")[-1].text
    figure = figure_of(prediction)
    for column, (_, neighbours) in enumerate(figure["neighbours"]):
        assert {each.prediction.fold for each in neighbours} == {prediction.fold}
        distances = [each.distances[column] for each in neighbours]
        assert distances == sorted(distances)
    assert min(figure["mean_distances"], key=lambda row: row[1][1])[0] == "Great"
    client.force_login(User.objects.create_user("outsider", is_staff=True))
    assert client.get(address).status_code == 404

    tried = admin_client.post(reverse("ksatrun-try", args=[run.pk]), {"text": f"Rain. {TASTY}."})
    assert soup(tried).select_one(".figures dd").text.startswith("Fair")
    assert "Shows: Tasty." in soup(tried).select(".ksat-graph ol li")[1].text

    # An ATTN that ignores the groups is no rival.
    leaky = command("train", corpus.pk, "--models", "attn", "--preset", "paper", "--folds", 2)
    for named in (None, Training.objects.get(pk=leaky["training"])):
        with pytest.raises(Refused, match="same split or group"):
            build_with_attn(run=run, training=named)
    for _ in range(2):
        waiting = admin_client.post(reverse("ksatrun-attn", args=[run.pk]), follow=True)
    assert "Training ATTN" in soup(waiting).text
    rival = Training.objects.exclude(pk=leaky["training"]).get()
    run_job(rival.job_id)
    predictions = rival.trained.get().predictions.order_by("document__number")
    folds = list(predictions.values_list("fold", flat=True))
    assert folds[0::3] == folds[1::3] == folds[2::3] and set(folds) == {0, 1}
    built = command("explain", "--ksat", run.pk, "--items", 9, "--fallback", "nearest")
    explanations = ExplanationSet.objects.get(pk=built["explanations"])
    assert build_with_attn(run=run, items=9, fallback="nearest") == explanations
    assert [each.name for each in explanations.conditions.all()] == ["attn", "ksat"]
    for item in explanations.items.all():
        held_out = run.predictions.get(document=item.document)
        assert run.scheme.outcomes[held_out.outcome].name == item.true_label
        assert [each.label for each in item.stimuli.all()] == [item.true_label] * 2
        assert "Concepts found: " in item.stimuli.last().content["text"]
    assert explanations.training == rival
    shown = soup(admin_client.get(explanations.get_absolute_url())).text
    assert "of the 9 items, the scheme's tree is the reason for KSAT's answer" in shown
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


def test_a_layer_under_a_large_bias_still_shows_what_it_prefers():
    assert layer_cells([0.6, 0.2]) == [("0.60", pytest.approx(0.75)), ("0.20", 0.25)]
    assert layer_cells([1e-6, 3e-6]) == [("1.0e-06", 0.25), ("3.0e-06", pytest.approx(0.75))]
    assert [share for _, share in layer_cells([0, 0])] == [0, 0]


def test_a_study_keeps_both_models_to_the_corpuss_own_split(child, admin_client, tmp_path):
    frame = reviews().assign(Split=["test"] * 15 + ["train"] * 45)
    corpus = imported(frame.replace({"label": {"Fair": "okay"}}))
    (tmp_path / "s.toml").write_text(SCHEME, encoding="utf-8")
    trained = command("train", corpus.pk, "--scheme", tmp_path / "s.toml", "--split", "SPLIT")
    built = command("explain", "--ksat", trained["ksat"], "--items", 6, "--fallback", "nearest")
    rival = Training.objects.get()
    read = rival.trained.get().predictions.values_list("document__text", flat=True)
    tested = reviews()["text"][:15].tolist()
    assert (rival.split_column, sorted(read)) == ("Split", sorted(tested))
    alone = command("explain", rival.pk, "--items", 6, "--fallback", "nearest")
    assert {each["text"] for each in built["sample"] + alone["sample"]} <= set(tested)
    # Raters read the scheme's name for an outcome, and not the corpus's code.
    stimuli = Stimulus.objects.filter(item__explanations=built["explanations"])
    assert set(stimuli.values_list("label", "item__true_label")) == {
        (name, name) for name in ("Poor", "Fair", "Great")
    }
    # The number of items fits the corpus, and a run without contributions claims none.
    for each in KsatRun.objects.get().predictions.all():
        for later in ("sentence_contributions", "concept_contributions", "decisive"):
            del each.reading[later]
        each.save()
    fitted = command("explain", "--ksat", trained["ksat"], "--fallback", "nearest")
    assert 6 < fitted["items"] <= 15 and "before contributions" in fitted["notes"][-1]
    page = soup(admin_client.get(KsatRun.objects.get().get_absolute_url()))
    assert f"{fitted['items']} with the fallback" in page.text
    with pytest.raises(CommandError, match="from 0 to 1, not nan"):
        command("explain", rival.pk, "--mistakes", "nan")
    with pytest.raises(CommandError, match="not train, dev or test"):
        command("train", corpus.pk, "--models", "attn", "--split", "author")

    weights = f"{trained['folder']}/fold-0/weights.safetensors"
    assert default_storage.exists(weights)
    ExplanationSet.objects.all().delete()
    delete_run(run=KsatRun.objects.get())
    assert not default_storage.exists(weights)


def test_only_an_administrator_names_a_folder_on_the_server(
    admin_client, client, encoder_folder, tmp_path, monkeypatch
):
    corpus, user = imported(reviews()), User.objects.create_user("researcher", is_staff=True)
    Membership.objects.create(project=corpus.project, user=user, role="editor")
    client.force_login(user)
    (tmp_path / "other" / "model").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    for field in ("encoder", "other_encoder"):
        for path in (encoder_folder, "~/model", "../model", "other/model", r"C:\model"):
            refused = submit(client, corpus, SCHEME, **{field: path})
            assert "Only an administrator" in soup(refused).text
    assert not KsatRun.objects.exists()
    submit(client, corpus, SCHEME, encoder="some-lab/model-v1.2")
    submit(admin_client, corpus, SCHEME, encoder=encoder_folder)
    named = {run.settings["encoder"] for run in KsatRun.objects.all()}
    assert named == {"some-lab/model-v1.2", encoder_folder}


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
