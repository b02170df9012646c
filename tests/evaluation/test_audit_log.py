"""Every page and command logs what it changed or handed out: once, and with who asked for it."""

import ast
import inspect
import json
import os
import re
from datetime import timedelta
from io import StringIO
from unittest.mock import patch

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db.models import F
from django.urls import reverse

from evaluation.admin.urls import urlpatterns
from evaluation.core.projects import project_named
from evaluation.judging.runs import run_judge
from evaluation.management.commands.study import ACTIONS
from evaluation.models import (
    AuditEntry,
    Corpus,
    ExplanationSet,
    Job,
    Participation,
    Project,
    Study,
    Training,
)
from evaluation.models.attribution import AttributionRun
from evaluation.models.experiments import Experiment
from evaluation.models.ksat import KsatRun
from evaluation.recruiting import bonuses
from evaluation.recruiting.checklist import launch_checklist
from evaluation.studies.study_file import study_zip
from hits.money import to_decimal
from hits.simulators.server import Fault
from modeling.readings import Reading, Token
from tests.ksat.reviews import SCHEME, reviews
from tests.recruiting import conftest as recruiting_fixtures
from tests.recruiting.market import only_prolific
from tests.recruiting.test_payments import REASON
from tests.support.builder import Builder
from tests.support.chat_server import KEY, ChatServer
from tests.support.samples import Person, explanation_rows, make_study, stimulus_rows, write_table

market = recruiting_fixtures.market

CHANGES_OR_SENDS = re.compile(r"@action|refusals_on|actor_of|attachment\(|logged_download")
KEEPS_NOTHING = {"analyze", "ksat-example", "ksatrun-try", "training-try"}
NEEDS_A_TRAINED_KSAT = {"ksatrun"}


def logged(act):
    last = AuditEntry.objects.values_list("pk", flat=True).first() or 0
    act()
    return list(AuditEntry.objects.filter(pk__gt=last).reverse().values_list("actor", "action"))


class Walk:
    """Makes each request twice. The second must log nothing, unless it `repeats` the work."""

    def __init__(self, client=None):
        self.client, self.seen = client, set()

    def post(self, route, arguments, logs, form=(), repeats=False):
        def act():
            fields = {k: ContentFile(*v) if type(v) is tuple else v for k, v in dict(form).items()}
            self.client.post(reverse(route, args=arguments), fields)

        sentences = [logs] if isinstance(logs, str) else logs
        self._check(route, act, [("admin", each) for each in sentences], repeats)

    def get(self, route, arguments, filename):
        entries = [("admin", f"Downloaded {filename}.")]
        self._check(route, lambda: self.client.get(reverse(route, args=arguments)), entries, True)

    def command(self, arguments, *sentences, repeats=False):
        def act():
            with patch("evaluation.management.base.call_command"):  # It is migrated already.
                call_command(*map(str, arguments), stdout=StringIO())

        self._check(arguments[1], act, [("command", each) for each in sentences], repeats)

    def _check(self, name, act, entries, repeats):
        def again():
            try:
                act()
            except CommandError as refusal:
                assert re.search("already|no line", str(refusal))

        self.seen.add(name)
        assert logged(act) == entries, name
        assert repeats or not logged(again), name


def finish_training(training):
    """As if ATTN had got every document right."""
    model = training.trained.create(name="attn", scores=[1])
    for document in training.corpus.documents.all():
        words = list(re.finditer(r"\w+", document.text))
        tokens = [Token(each[0], *each.span(), None, 1 / len(words), 0) for each in words]
        probability = 0.95 if document.number % 2 else 0.85
        model.predictions.create(
            document=document,
            fold=0,
            label=document.label,
            probability=probability,
            explainable=True,
            reading=Reading(document.label, probability, tokens).to_json(),
        )
    Training.objects.filter(pk=training.pk).update(model_names=["attn"])
    Job.objects.filter(pk=training.job_id).update(state=Job.State.DONE)


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode(), "rows.jsonl"


def top_up_due(market):
    Participation.objects.update(started_at=F("finished_at") - timedelta(minutes=6))
    recruitment = market.recruitment
    return to_decimal(bonuses.most_for(recruitment, bonuses.top_ups_due(recruitment).values()))


def bonus_quote(market):
    return bonuses.quote_bonus(market.recruitment, chosen=[], amount=20, reason="Thanks").total


def unknown_bonus(market):
    market.simulator.fail_next("/pay/", Fault.ERROR_AFTER)
    return market.sync().recruitment.actions.get(state="unknown").pk


def walk_projects(walk):
    walk.post("project-list", [], "Created the project.", {"name": "Lab"})
    pk, member = Project.objects.get().pk, {"username": "ann", "role": "viewer"}
    User.objects.create_user("ann")
    walk.post("project-member", [pk], "Added a member.", member)
    walk.post("project-member", [pk], "Changed a membership.", member | {"role": "editor"})
    walk.post("project-member", [pk], "Removed a member.", member | {"remove": ""})
    walk.post("project-retention", [pk], "Changed how long ids are kept.", {"retention_days": 9})
    walk.post("project-retention", [pk], "Changed how long ids are kept.", {"retention_days": ""})
    return pk


def walk_models(walk, project):
    file = {"project": project, "file": (reviews().to_csv(index=False).encode(), "cafes.csv")}
    walk.post("corpus-upload", [], "Uploaded the corpus.", file, repeats=True)
    corpus, name = [Corpus.objects.get().pk], {"name": "Mine"}
    columns = {"text_column": "text", "label_column": "label"}
    walk.post("corpus", corpus, "Imported the corpus.", columns)
    walk.post("corpus-rename", corpus, "Renamed the corpus.", name)
    walk.post("corpus-sensitive", corpus, "Marked the corpus as sensitive.")

    form = {"preset": "paper", "folds": 2, "seed": 0, "device": "cpu"}
    walk.post("corpus", corpus, "Started training models.", form)
    training = Training.objects.get()
    walk.post("job-cancel", [training.job_id], "Cancelled the job.")
    walk.post("job-retry", [training.job_id], "Started the job again.")
    walk.post("training-rename", [training.pk], "Renamed the training.", name)
    finish_training(training)
    sample = {"items": 6, "wording": "paper", "fallback": "nearest", "seed": 0}
    walk.post("training", [training.pk], "Built the explanations.", sample)
    walk.post("explanationset-delete", [ExplanationSet.objects.get().pk], "Deleted the set.")
    walk.post("training-delete", [training.pk], "Deleted the models.")
    models = form | {"models": "attn", "knowledge": "wordnet", "repeats": 1}
    walk.post("training-create", corpus, "Started training models.", models)

    walk.post("experiment-create", corpus, "Started the experiment.", models)
    experiment = [Experiment.objects.get().pk]
    walk.post("experiment-stop", experiment, "Stopped the experiment.")
    walk.post("experiment-resume", experiment, "Resumed the experiment.")
    walk.post("experiment-rename", experiment, "Renamed the experiment.", name)
    with (
        patch("evaluation.training.experiments.services.experiment_summary"),
        patch("evaluation.admin.experiments.exports", return_value={"table.csv": bytes}),
    ):
        walk.get("experiment-download", [*experiment, "table.csv"], "table.csv")
    Job.objects.update(state=Job.State.FAILED)
    walk.post("experiment-delete", experiment, "Deleted the experiment.")

    ksat = {"scheme": "own", "file": (SCHEME.encode(), "mine.toml"), "tuning_epochs": 1}
    ksat |= {"epsilon": 0.1, "bias_weight": 0.1}
    walk.post("ksatrun-create", corpus, "Started training KSAT.", form | ksat)
    run = [KsatRun.objects.get().pk]
    walk.post("ksatrun-attn", run, "Started training models.")
    walk.post("ksatrun-rename", run, "Renamed the KSAT run.", name)
    walk.get("ksatrun-scheme", run, f"scheme-{run[0]}.toml")
    walk.post("ksatrun-delete", run, "Deleted the KSAT run.")

    method = {"model": "someone/classifier", "methods": "lime", "seed": 0}
    walk.post("attributionrun-create", corpus, "Started explaining a model.", method)
    run = [AttributionRun.objects.get().pk]
    walk.post("attributionrun-delete", run, "Deleted the attribution run.")
    Training.objects.all().delete()
    walk.post("corpus-delete", corpus, "Deleted the corpus.")


def walk_drafts(walk, project):
    file = {"project": project, "file": jsonl(explanation_rows())}
    walk.post("explanationset-import", [], "Imported the explanations.", file)
    pk = ExplanationSet.objects.get().pk
    more = [row | {"condition": f"{row['condition']} too"} for row in explanation_rows()]
    walk.post("explanationset-extend", [pk], "Added conditions.", {"file": jsonl(more)})
    walk.post("explanationset-rename", [pk], "Renamed the explanation set.", {"name": "Mine"})
    walk.get("explanationset-download", [pk], f"explanations-{pk}.jsonl")

    form = Builder(walk.client, reverse("study-create", args=[pk])).sent
    walk.post("study-create", [pk], "Created the study.", form, repeats=True)
    pk = Study.objects.get().pk
    form = Builder(walk.client, reverse("study-edit", args=[pk])).sent | {"raters": 2}
    walk.post("study-edit", [pk], "Edited the study.", form)
    walk.post("study-copy", [pk], "Copied the study.", repeats=True)
    walk.get("study-export", [pk], f"study-{pk}.zip")
    exported = {
        "project": project,
        "file": (b"".join(study_zip(Study.objects.get(pk=pk))), "study.zip"),
    }
    walk.post("study-delete", [pk], "Deleted the study.")
    entries = ["Imported the explanations.", "Created the study."]
    walk.post("study-import", [], entries, exported, repeats=True)
    table = {"project": project, "file": jsonl(stimulus_rows())}
    walk.post("stimuli-import", [], "Imported the stimuli.", table)
    example = {"project": project, "example": "rankme"}
    entries = ["Imported the stimuli.", "Created the study."]
    walk.post("study-example", [], entries, example, repeats=True)


def walk_a_study_by_link(walk, client):
    study = make_study(launch=False)
    pk = study.pk
    walk.post("study-rehearse", [pk], "Started a rehearsal.")
    walk.post("study-launch", [pk], "Launched the study.")
    Person(client, study).start().finish()
    walk.post("study-look", [pk], "Looked at the results.", repeats=True)
    walk.get("study-download", [pk, "answers.csv"], f"study-{pk}-answers.csv")
    walk.get("people-download", [pk], f"study-{pk}-participants.csv")
    with (
        ChatServer() as server,
        patch.dict(os.environ, JUDGE_API_URL=server.url, JUDGE_API_KEY=KEY),
    ):
        model = {"model": "mock", "input_price": 0, "output_price": 0, "screens": 1}
        walk.post("study-judges", [pk], "Sent the screens to a model.", model)
        run_judge(Study.objects.get(pk=pk).judges.get(), server.url)
    walk.get("study-judges-file", [pk], f"study-{pk}-judges.csv")
    person = study.participations.get()
    walk.get("person-export", [person.pk], f"{person.participant}.json")
    walk.post("person-exclude", [person.pk], "Excluded a person.", {"reason": "Asleep"})
    walk.post("person-include", [person.pk], "Included a person again.")
    walk.post("person-erase", [person.pk], "Erased a person's data.")

    link = {"id_parameter": "id", "invitations": 3}
    walk.post("study-recruiting", [pk, "link"], "Set up recruiting.", link)
    walk.get("study-invitations", [pk], f"invitations-{pk}.csv")
    walk.post("study-revoke", [pk], "Revoked invitations.", {"numbers": "1 2"})
    more = {"raters": 1, "reason": "For agreement", "confirmed": "1 None 0"}
    walk.post("study-extend", [pk], "Extended the study.", more)
    walk.post("study-pause", [pk], "Paused the study.")
    walk.post("study-resume", [pk], "Resumed the study.")
    walk.post("study-close", [pk], "Closed the study.")


def walk_a_paid_study(walk, market):
    pk = market.draft({"items": 6}).pk
    launch = {"budget": to_decimal(launch_checklist(market.study).budget), "pilot": "on"}
    walk.post("study-launch", [pk], "Launched the study.", launch)
    market.sync()
    walk.post("study-past-pilot", [pk], "Opened the places after the pilot.")
    walk.post("study-budget", [pk], "Changed the budget.", {"budget": "40"})
    rule = {"rule": "by_hand"}
    walk.post("study-approval-rule", [pk], "Changed who is paid automatically.", rule)
    good, bad, gone = market.complete(), market.complete(), market.arrive().leave()
    market.sync()
    walk.post("study-messages", [pk], "Sent a message.", {"text": "Thank you."})
    walk.post("study-return", [pk, bad.row.pk], "Asked for a return.", {"reason": "Too fast."})
    walk.post("study-demographics", [pk], "Asked for the recruiter's demographics.")
    walk.post("study-approve", [pk], "Approved submissions.", {"person": good.row.pk})
    rejection = [pk, bad.row.pk, "reject"]
    walk.post("study-decide", rejection, "Rejected a submission.", {"reason": REASON})
    assert not logged(market.sync)
    erased = "Erased submissions that were never started."
    walk.post("people-erase", [pk], erased, {"id": gone.place.person})
    walk.post("study-check-ledger", [pk], "Compared the ledger with the recruiter's records.")
    bonus = {"amount": "0.20", "reason": "Thanks", "confirmed": bonus_quote(market)}
    walk.post("study-bonus", [pk], "Gave a bonus.", bonus)
    decided = "Decided about a line of the ledger."
    walk.post("study-resolve", [pk, unknown_bonus(market)], decided, {"decision": "paid"})
    walk.post("study-top-up", [pk], "Topped up the pay.", {"total": top_up_due(market)})
    walk.post("study-reopen", [pk], "Reopened the listing.")
    walk.get("study-ledger-file", [pk], f"ledger-{pk}.csv")


@only_prolific
def test_every_page_logs_each_change_once_under_the_researchers_name(admin_client, client, market):
    walk = Walk(admin_client)
    project = walk_projects(walk)
    walk_models(walk, project)
    walk_drafts(walk, project)
    walk_a_study_by_link(walk, client)
    walk_a_paid_study(walk, market)

    routes = {
        each.name
        for each in urlpatterns
        if CHANGES_OR_SENDS.search(inspect.getsource(each.callback))
    }
    assert routes and routes - walk.seen - KEEPS_NOTHING - NEEDS_A_TRAINED_KSAT == set()


def test_no_view_leaves_a_service_its_default_actor():
    def takes_actor(module, call):
        first, *rest = ast.unparse(call.func).split(".")
        called = getattr(module, first, None)
        called = getattr(called, rest[-1], None) if rest else called
        return inspect.isfunction(called) and "actor" in inspect.signature(called).parameters

    callers = [
        ast.unparse(view)
        for module in {inspect.getmodule(each.callback) for each in urlpatterns}
        for view in ast.parse(inspect.getsource(module)).body
        if any(isinstance(each, ast.Call) and takes_actor(module, each) for each in ast.walk(view))
    ]
    assert callers and [source for source in callers if "actor_of(request)" not in source] == []


@only_prolific
def test_every_study_command_logs_each_change_once(client, market, tmp_path):
    def study(action, *flags, logs, repeats=False):
        walk.command(["study", action, pk, *flags], *logs, repeats=repeats)

    walk, table = Walk(), write_table(tmp_path / "outputs.csv", stimulus_rows())
    create = ["study", "create", "--stimuli", table, "--raters", 1, "--block-size", 3]
    created = ["Created the project.", "Imported the stimuli.", "Created the study."]
    walk.command(create, *created, repeats=True)
    pk = Study.objects.get().pk
    study("status", logs=[])
    study("copy", logs=["Copied the study."], repeats=True)
    with patch("evaluation.management.study.rehearse.wait_for"):
        study("rehearse", logs=["Started a rehearsal."])
    study("launch", logs=["Launched the study."])
    Person(client, Study.objects.get(pk=pk)).start().finish()
    with patch("evaluation.reports.downloads.StudyReport.write", return_value=tmp_path):
        looked = ["Looked at the results.", "Downloaded the report."]
        study("report", "--look-now", logs=looked, repeats=True)
    with patch("evaluation.reports.downloads.StudyReport.pack", {}):
        study("pack", "--out", tmp_path, logs=["Downloaded the reviewer pack."], repeats=True)
    with ChatServer() as server, patch.dict(os.environ, JUDGE_API_KEY=KEY):
        model = ["--endpoint", server.url, "--model", "mock", "--prices", 0, 0, "--screens", 1]
        sent = ["Sent the screens to a model.", "Downloaded judges.csv."]
        study("judge", *model, "--out", tmp_path, logs=sent, repeats=True)
    study("preregister", logs=["Downloaded the preregistration."], repeats=True)
    study("export", "--out", tmp_path / "out", logs=["Downloaded the study's files."])
    study("recruit", "--invitations", 3, logs=["Set up recruiting."])
    revoked = ["Revoked invitations.", "Downloaded the invitations."]
    study("invitations", "--revoke", 1, logs=revoked, repeats=True)
    study("extend", "--raters", 1, "--reason", "For agreement", logs=["Extended the study."])
    study("pause", logs=["Paused the study."])
    study("resume", logs=["Resumed the study."])
    study("close", logs=["Closed the study."])

    pk = market.draft({"items": 4}, approve="by_hand", budget="30").pk
    study("launch", "--confirm", "30", logs=["Launched the study."])
    study("recruit", "--budget", "40", logs=["Changed the budget."])
    study("webhook", logs=["Subscribed to the recruiter's notifications."], repeats=True)
    good, bad, late = market.sync().complete(), market.complete(), market.arrive().start()
    late.leave(timed_out=True).finish()
    market.sync()
    study("filters", logs=[])
    study("message", good.row, "--text", "Thank you.", logs=["Sent a message."])
    study("message", bad.row, "--ask-to-return", "Too fast.", logs=["Asked for a return."])
    study("payments", "--demographics", logs=["Asked for the recruiter's demographics."])
    study("approve", good.row, logs=["Approved submissions."])
    study("reject", bad.row, "--reason", REASON, logs=["Rejected a submission."])
    study("payments", "--settled", late.row, "Cash", logs=["Recorded a payment made another way."])
    bonus = ["--amount", "0.20", "--reason", "Thanks", "--confirm"]
    study("bonus", *bonus, to_decimal(bonus_quote(market.sync())), logs=["Gave a bonus."])
    decided = ["Decided about a line of the ledger."]
    study("payments", "--resolve", unknown_bonus(market), "paid", logs=decided)
    study("payments", logs=[])
    study("ledger", logs=["Downloaded the ledger."], repeats=True)
    assert walk.seen == set(ACTIONS)


def test_the_commands_for_models_log_their_work(db, tmp_path):
    walk, corpus = Walk(), tmp_path / "cafes.csv"
    reviews().to_csv(corpus, index=False)
    project_named()
    with patch("evaluation.management.commands.train.wait_for"):
        walk.command(["train", corpus], "Imported the corpus.", "Started training models.")
    finish_training(Training.objects.get())
    walk.command(["explain", "--items", 6, "--fallback", "nearest"], "Built the explanations.")
    with (
        patch("evaluation.management.commands.compare.wait_for", side_effect=KeyboardInterrupt),
        pytest.raises(CommandError, match="Stopped"),
    ):
        walk.command(["compare", corpus, "--store", "--folds", 2])
    assert list(AuditEntry.objects.values_list("actor", "action")[:2]) == [
        ("command", "Stopped the experiment."),
        ("command", "Started the experiment."),
    ]


def test_a_change_that_is_rolled_back_leaves_no_entry(admin_client, db):
    study = make_study(launch=False)
    before = AuditEntry.objects.count()
    with patch.object(Study, "delete", side_effect=OSError), pytest.raises(OSError):
        admin_client.post(reverse("study-delete", args=[study.pk]))
    assert AuditEntry.objects.count() == before


def test_a_study_file_cannot_name_the_actor(db, tmp_path):
    write_table(tmp_path / "outputs.csv", stimulus_rows())
    (tmp_path / "study.toml").write_text('stimuli = "outputs.csv"\nactor = "ann"')
    with pytest.raises(CommandError, match="actor"):
        Walk().command(["study", "create", tmp_path / "study.toml"])
    assert not AuditEntry.objects.filter(actor="ann").exists()
