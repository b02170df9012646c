"""A model takes a study's screens. The model here is a mock, and its answers are made up."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.urls import reverse
from django.utils.module_loading import import_string

from analysis.any_file import Options, analyse_file
from evaluation.jobs.kinds import job_kind
from evaluation.jobs.runner import RunningJob
from evaluation.judging import results, runs
from evaluation.models import Answer, AuditEntry, Job, Participation
from evaluation.models.judges import Judge, JudgeAnswer
from evaluation.reports.downloads import StudyReport
from hits.recruiter import RetryPolicy
from tests.recruiting.test_pages import command
from tests.support.chat_server import KEY, ChatServer, error
from tests.support.samples import Person, make_study, stimulus_rows, table_study, write_table

RATING = {"task": "rating", "questions": [{"name": "good", "text": "How good is it?"}]}


@pytest.fixture
def server(db, monkeypatch, settings, tmp_path):
    settings.HOME = tmp_path
    monkeypatch.setattr(runs, "RETRIES", RetryPolicy(backoff=0, tries=3))
    with ChatServer() as server:
        monkeypatch.setenv("JUDGE_API_URL", server.url)
        monkeypatch.setenv("JUDGE_API_KEY", KEY)
        yield server


def judge(study, *flags, prices=(0, 0)):
    return command("judge", study.pk, "--model", "mock", "--prices", *prices, *flags)


def screen(request):
    return request["messages"][1]["content"]


def small(folder, items=2, **design):
    return table_study(folder, list(stimulus_rows(items)), **RATING | {"block_size": 2} | design)


def test_a_model_gets_each_screen_once_blind_and_is_never_counted_as_people(server, tmp_path):
    study = small(tmp_path, raters=2, wording={"instructions": "Mind the *facts*."})
    server.reply = lambda request: f'```json\n{{"q1": {5 if ".1" in screen(request) else 2}}}\n```'
    shown = judge(study)
    assert len(server.requests) == 4 and "secret" not in json.dumps(server.requests)
    first = server.requests[0]
    assert "Mind the facts." in first["messages"][0]["content"]
    assert 'How good is it?\n[Answer "q1": one of "1", "2", "3", "4", "5"]' in screen(first)
    rows = pd.read_csv(shown["file"])
    assert rows.groupby("condition")["value"].mean().to_dict() == {"secret-new": 5, "secret-old": 2}
    assert set(rows["source"]) == {"model"} and set(rows["judge"]) == {"mock"}
    assert not Answer.objects.exists() and not Participation.objects.exists()
    assert judge(study) == shown and len(server.requests) == 4
    alone = analyse_file(shown["file"], Options(worker="judge", baseline="secret-old"))
    assert any("language models" in note for note in alone.record.notes)


def test_equal_screens_are_asked_once(server, tmp_path):
    rows = [row | {"output": "The same"} for row in stimulus_rows(2)]
    [model] = judge(table_study(tmp_path, rows, **RATING, block_size=2))["models"]
    assert (model["answered"], len(server.requests)) == (4, 2)


def test_choices_are_compared_with_people_here_and_by_analyze(server, tmp_path, client):
    study = table_study(tmp_path, list(stimulus_rows(4)), task="preference", block_size=4, raters=2)
    shown = judge(study)
    assert list(pd.read_csv(shown["file"]))[:5] == ["judge", "item", "first", "second", "choice"]
    Person(client, study).start().finish(side="second")
    with pytest.raises(CommandError, match="still collecting"):
        command("judge", study.pk, "--compare")
    Person(client, study).start().finish(side="second")
    here = command("judge", study.pk, "--compare")["judges"]["mock"]
    people = io.BytesIO(StudyReport(study).file("answers.csv"))
    there = analyse_file(people, Options(judges=shown["file"]), name="answers.csv").to_json()
    # It always chooses the first side, so seeing both orders makes each verdict a tie.
    assert here["units"] == there["judges"]["mock"]["units"] == 4
    assert here["agreement"] == there["judges"]["mock"]["agreement"] == 0


def test_every_kind_of_control_is_answered_and_code_keeps_its_layout(server, tmp_path):
    kinds = [
        {"kind": "rating", "labels": ["Bad", "Good"], "cannot_say": True},
        {"kind": "choice", "options": ["Red", "Blue"], "required": False},
        {"kind": "multiple", "options": ["Salt", "Oil"]},
        {"kind": "slider", "max": 10},
        {"kind": "text"},
    ]
    questions = [{"name": each["kind"], "text": f"A {each['kind']}?"} | each for each in kinds]
    rows = [row | {"output": f"if a:\n    {row['output']}"} for row in stimulus_rows(2)]
    show = [{"column": "output", "format": "code"}]
    judge(table_study(tmp_path, rows, questions=questions, show=show, block_size=2), "--screens", 1)
    expected = {"rating": 1, "choice": "Red", "multiple": ["Salt"], "slider": 1, "text": "Fine."}
    assert JudgeAnswer.objects.get().values == {f"q_{k}": v for k, v in expected.items()}
    assert "if a:\n    Reply" in screen(server.requests[0])
    assert "a number from 0 up to 10 in steps of 1" in screen(server.requests[0])


def test_the_papers_task_hides_the_document_from_a_model_too(server):
    rows = pd.read_csv(judge(make_study(items=3, foil_share=0))["file"])
    assert "Hidden document" not in json.dumps(server.requests)
    assert len(rows) == 6 and set(rows["pred"]) == {1}


def test_a_refused_answer_goes_back_with_the_forms_advice(server, tmp_path):
    rows = list(stimulus_rows(2, ("secret-a", "secret-b", "secret-c")))
    study = table_study(tmp_path, rows, task="ranking", block_size=2)
    replies = iter([[1, 1, 2], [3, 1, 2], *[[9, 9, 9]] * 3])
    server.reply = lambda _: json.dumps(dict(zip(["q1", "q2", "q3"], next(replies), strict=True)))
    shown = judge(study)
    assert (shown["models"][0]["answered"], shown["models"][0]["unanswered"]) == (1, 1)
    assert server.requests[1]["messages"][-1]["content"].startswith('"q1", "q2", "q3": ')
    assert list(pd.read_csv(shown["file"])["value"]) == [3, 1, 2]


def test_cut_off_replies_are_asked_again_only_with_more_tokens(server, tmp_path):
    study, server.reply = small(tmp_path), lambda _: "Let me think. " * 5 + '{"q1": "3"}'
    with pytest.raises(CommandError, match="--max-tokens"):
        judge(study, "--max-tokens", 20)
    judge(study, "--max-tokens", 20)
    assert len(server.requests) == 4
    assert judge(study)["models"][0]["answered"] == 4


def test_a_screen_that_the_server_refuses_is_reported_and_asked_again(server, tmp_path):
    study, server.faults = small(tmp_path), [error(400, "The text is too long.")]
    with pytest.raises(CommandError, match=r"refused 1 of the screens\..* The text is too long"):
        judge(study)
    assert command("judge", study.pk)["models"][0]["answered"] == 3
    assert judge(study)["models"][0]["answered"] == len(server.requests) == 4


def test_items_that_extend_a_study_count_for_the_bias_for_length(db, tmp_path):
    study, more = small(tmp_path), write_table(tmp_path / "more.csv", stimulus_rows(3))
    command("extend", study.pk, "--stimuli", more, "--reason", "More outputs came")
    expected = {(row["item"], row["condition"]): len(row["output"]) for row in stimulus_rows(3)}
    assert results._lengths(study).to_dict() == expected


def test_the_cap_holds_through_lost_replies_and_across_runs(server, tmp_path):
    study, flags = small(tmp_path, items=4), ["--max-tokens", 20, "--cap"]
    with pytest.raises(CommandError, match="Give a cap"):
        judge(study, prices=(1, 2))
    server.faults = [error(429, "Slow down."), "lost"]
    for _ in range(2):
        with pytest.raises(CommandError, match=r"stopped at its cap of 0\.003"):
            judge(study, *flags, "0.003", prices=(1, 2))
    billed, answered = server.tokens[0] + 2 * server.tokens[1], JudgeAnswer.objects.count()
    assert 0 < answered < 8 and billed < Judge.objects.get().spent <= 3000
    assert judge(study, *flags, "1", prices=(1, 2))["models"][0]["answered"] == 8
    assert len(server.requests) == 9


@pytest.mark.parametrize("reasoning", [0, 400])
def test_spending_is_the_servers_own_count(server, tmp_path, reasoning):
    server.reasoning = reasoning
    judge(small(tmp_path), "--cap", "1", prices=(3, 15))
    assert Judge.objects.get().spent == 3 * server.tokens[0] + 15 * server.tokens[1]


def test_parameters_that_a_server_refuses_are_left_out(server, tmp_path):
    server.unsupported = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.",
        "response_format": "'response_format' is not supported with this model.",
    }
    server.reply = lambda _: '{"q1": 4}'
    assert judge(small(tmp_path))["models"][0]["answered"] == 4
    assert {each["max_completion_tokens"] for each in server.requests} == {500}


def test_the_key_reaches_no_message_table_or_log(server, tmp_path, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    study, server.faults = small(tmp_path), [error(403, f"{KEY} may not use it.")]
    with pytest.raises(CommandError, match=r"\[key\] may not use it"):
        judge(study)
    server.reply = lambda _: f'{KEY} {{"q1": 1}}'
    written = Path(judge(study, "--screens", 1)["file"]).read_text()
    tables = [list(each.objects.values()) for each in (Judge, JudgeAnswer, AuditEntry)]
    assert KEY not in f"{tables}{written}{caplog.text}"
    monkeypatch.setenv("JUDGE_API_KEY", "wrong")
    with pytest.raises(
        CommandError, match=r"^The server wants a valid key\. Check JUDGE_API_KEY\.$"
    ):
        judge(study)


def test_nothing_is_sent_when_it_must_not_be(server, tmp_path, monkeypatch):
    care = dict.fromkeys(["ethics_approval", "content_warning", "support_contacts"], "Given")
    for words, study in {
        "never sent to a model": make_study(sensitive=True, **care),
        "Launch the study first": make_study(launch=False),
        "earlier phases": small(tmp_path, phases=[{"name": "one"}, {"name": "two"}]),
    }.items():
        with pytest.raises(CommandError, match=words):
            judge(study)
    study = make_study()
    with pytest.raises(CommandError, match="input price"):
        judge(study, prices=("nan", 1))
    with pytest.raises(CommandError, match="belongs in JUDGE_API_KEY"):
        judge(study, "--endpoint", f"{server.url}?key=abc")
    monkeypatch.delenv("JUDGE_API_URL")
    with pytest.raises(CommandError, match="Name the model's server"):
        judge(study)
    assert not server.requests and not Judge.objects.exists()


def test_the_site_runs_a_judge_as_a_job_for_those_who_may_spend(
    server, tmp_path, client, admin_client, django_user_model
):
    study, form = small(tmp_path), {"model": "<b>mock", "input_price": 0, "output_price": 0}
    for _ in range(2):
        Person(client, study).start().finish()
    address = reverse("study-judges", args=[study.pk])
    editor = django_user_model.objects.create_user("editor", is_staff=True)
    study.project.memberships.create(user=editor, role="editor")
    client.force_login(editor)
    assert client.post(address, form).status_code == 403
    admin_client.post(address, form)
    assert "already at work" in admin_client.post(address, form).text
    job = Job.objects.get(kind="judge").pk
    admin_client.post(reverse("job-cancel", args=[job]))
    assert client.post(reverse("job-retry", args=[job])).status_code == 403
    admin_client.post(reverse("job-retry", args=[job]))
    assert Job.objects.get(pk=job).unfinished
    # Without a heartbeat, whose thread could not see this test's transaction.
    import_string(job_kind("judge").function)(RunningJob(Job.objects.get(kind="judge")))
    page = admin_client.get(f"{address}?compare").text
    assert "4 of 4" in page and "Agreement with people" in page and "<b>mock" not in page
    files = {
        "file": ContentFile(StudyReport(study).file("answers.csv"), "answers.csv"),
        "judges": ContentFile(
            admin_client.get(reverse("study-judges-file", args=[study.pk])).getvalue(), "judges.csv"
        ),
    }
    assert "Agreement with people" in admin_client.post(reverse("analyze"), files).text
