"""The researcher's way through, by the admin's pages and by commands."""

import json
from datetime import timedelta
from io import StringIO
from unittest.mock import patch

import pytest
from django.core.management import CommandError, call_command
from django.db.models import F
from django.urls import reverse

from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import run_job
from evaluation.models import Job, Participation, Study
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.attention import needs_attention
from evaluation.studies.monitor import study_monitor
from evaluation.studies.progress import study_progress
from evaluation.workflows.rehearsal import start_rehearsal
from hits.simulators.server import Fault
from tests.recruiting.market import only_prolific
from tests.support.samples import make_study, soup


def command(*arguments):
    with patch("evaluation.management.base.call_command"):  # The test database is migrated.
        call_command("study", *map(str, arguments), "--json", stdout=(output := StringIO()))
    return json.loads(output.getvalue())


def press(client, page, text, **typed):
    """Send the form of the button with this text, as a browser would."""
    button = next(each for each in soup(page).select("button") if text in each.text)
    form, fields = button.find_parent("form"), {}
    for field in form.select("input[name]:not([type=radio], [type=checkbox]), [checked]"):
        fields[field["name"]] = field.get("value", "")
    for field in form.select("select"):
        fields[field["name"]] = field.select_one("[selected]")["value"]
    if button.get("name"):
        fields[button["name"]] = button["value"]
    address = form.get("action") or page.wsgi_request.get_full_path()
    return client.post(address, fields | typed, follow=True)


def test_from_a_draft_to_a_bonus_in_the_admin(market, admin_client):
    market.study = study = make_study(items=2, launch=False)
    page = admin_client.get(reverse("study-recruiting", args=[study.pk, market.name]))
    page = press(admin_client, page, "Save", reward="1,50", minutes=5)
    assert "not an amount" in page.text
    page = press(admin_client, page, "Save", reward="1.50", approve="by_hand")
    unticked = press(admin_client, page, "Launch all")
    assert "needs confirming" in unticked.text and Study.objects.get().is_draft
    budget = soup(page).select_one("[name=budget]")["value"]
    assert "being published" in press(admin_client, page, "Launch all", budget=budget).text

    market.sync().complete()
    market.sync()
    page = admin_client.get(reverse("study-payments", args=[study.pk]))
    press(admin_client, page, "Approve all 1 who finished")
    market.sync()
    page = admin_client.get(reverse("study-bonus", args=[study.pk]))
    quote = press(admin_client, page, "See the total", amount="0.30", reason="Thanks")
    assert "$0.99 each" in press(admin_client, quote, "Pay up to", amount="0.99").text
    for _ in range(2):
        press(admin_client, quote, "Pay up to")
    assert [amount for _, amount in market.sync().paid()] == [150, 30]
    Participation.objects.update(started_at=F("finished_at") - timedelta(minutes=6))
    press(admin_client, admin_client.get(reverse("study-payments", args=[study.pk])), "Top up")
    assert [amount for _, amount in market.sync().paid()] == [150, 30, 30]


@only_prolific
def test_an_editor_who_may_not_spend_cannot(market, client, django_user_model):
    study = market.launch().study
    editor = django_user_model.objects.create_user("editor", is_staff=True)
    study.project.memberships.create(user=editor, role="editor")
    client.force_login(editor)
    assert client.get(reverse("study-payments", args=[study.pk])).status_code == 200
    names = "launch past-pilot approve bonus top-up budget approval-rule reopen"
    routes = [reverse(f"study-{name}", args=[study.pk]) for name in names.split()]
    routes += [reverse("study-resolve", args=[study.pk, 1])]
    routes += [reverse("study-decide", args=[study.pk, 1, "reject"])]
    assert {client.post(route, {"budget": "99"}).status_code for route in routes} == {403}


@only_prolific
def test_from_a_draft_to_the_ledger_by_commands(market):
    market.study = make_study(items=2, raters=3, launch=False)
    pk, pay = market.study.pk, ["--reward", "1.5", "--minutes", 5, "--approve", "by_hand"]
    command("recruit", pk, "--recruiter", "prolific", "--countries", "US,GB", *pay)
    with pytest.raises(CommandError, match=r"nothing is spent. Add --confirm 14.00"):
        command("launch", pk)
    assert command("launch", pk, "--confirm", "14", "--pilot")["state"] == "open"
    good, bad = market.sync().complete(), market.complete()
    with pytest.raises(CommandError, match=r"after the pilot cost \$2.00"):
        command("launch", pk)
    command("launch", pk, "--confirm", "14")
    assert market.sync().simulator.places() == 6

    command("reject", pk, bad.row, "--reason", "Too fast to have read anything. " * 4)
    assert command("approve", pk, "--finished")["queued"] == 1
    market.sync().simulator.fail_next("/pay/", Fault.ERROR_AFTER)
    with pytest.raises(CommandError, match=r"--confirm 0.42"):
        command("bonus", pk, "--amount", "0.30", "--reason", "Thanks")
    command("bonus", pk, good.row, "--amount", "0.30", "--reason", "Thanks", "--confirm", "0.42")
    market.sync()
    (alert,) = command("payments", pk)["attention"]
    assert command("payments", pk, "--resolve", alert["line"], "paid")["spent"] == "2.40"
    assert command("recruit", pk, "--budget", "20")["recruiting"]["budget"] == "20.00"
    actions = [line["action"] for line in command("ledger", pk)["ledger"]]
    assert actions == ["publish", "add_places", "reject", "approve", "bonus"]
    command("webhook", pk)
    (hook,) = market.simulator.hooks.values()
    assert hook["target_url"] == "https://study.example.org/hooks/prolific/"


@pytest.mark.django_db(transaction=True)
def test_a_rehearsal_fills_and_pays_without_touching_the_real_account(market, settings):
    settings.PUBLIC_URL = ""
    market.simulator.fail_next("", Fault.ERROR_BEFORE)
    study = make_study(items=1, raters=6, seed=1, launch=False)
    with (
        patch("evaluation.jobs.queue._send"),
        patch.object(TorchProcess, "__enter__") as child,
        patch.object(TorchProcess, "__exit__", return_value=None),
    ):
        child.return_value.call.return_value = 0.2
        rehearsal = start_rehearsal(study=study, recruiter=market.name)
        run_job(rehearsal.rehearsal_job_id)
    rehearsal.refresh_from_db()
    assert rehearsal.rehearsal_job.done, rehearsal.rehearsal_job.message
    assert study_progress(rehearsal).full and Participation.objects.count() > 12
    money = money_summary(rehearsal)
    assert money.paid.cents >= 12 * money.reward.cents and money.reserved.cents == 0
    assert {each.kind for each in needs_attention(rehearsal.recruitment)} <= {"unreachable"}
    assert study_monitor(rehearsal).median_time is None
    assert {each.duration for each in rehearsal.participations.all()} == {None}
    assert not market.simulator.injected


@only_prolific
def test_a_rehearsal_that_was_cut_short_reserves_nothing(market):
    study = market.launch().study
    study.rehearsal_job = Job.objects.create(project=study.project, kind="rehearse")
    assert money_summary(study).reserved.cents > 0
    study.rehearsal_job.state = Job.State.FAILED
    assert money_summary(study).reserved.cents == 0
