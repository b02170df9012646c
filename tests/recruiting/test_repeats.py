"""Asking twice: a reason that was used before, and a double click."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F
from django.urls import reverse

from evaluation.models import AuditEntry, Participation
from evaluation.recruiting import review
from hits.simulators.server import Fault
from tests.recruiting.market import only_mturk, only_prolific
from tests.recruiting.test_pages import command, press
from tests.recruiting.test_payments import REASON, amounts, bonus
from tests.support.samples import soup


def double_click(client, page, text, **typed):
    press(client, page, text, **typed)
    logged, second = AuditEntry.objects.count(), press(client, page, text, **typed)
    assert [message.level_tag for message in second.context["messages"]] == ["success"]
    assert "already" in second.text and AuditEntry.objects.count() == logged


@only_prolific
def test_a_bonus_is_never_quoted_for_people_who_had_one_for_that_reason(market, admin_client):
    had, new = market.launch(budget="9").complete(), market.complete()
    bonus(market.sync(), had)
    address = reverse("study-bonus", args=[market.study.pk]) + f"?person={had.row.pk}"
    for amount in ("0.30", "0.50"):
        page = admin_client.post(address, {"amount": amount, "reason": "thanks"})
        assert "another reason" in page.text and not soup(page).select("[name=confirmed]")
    asked = ["--amount", "0.50", "--reason", "Thanks"]
    with pytest.raises(CommandError, match="another reason"):
        command("bonus", market.study.pk, had.row, *asked, "--confirm", "0.69")
    with pytest.raises(CommandError, match=r"each for 1 comes .* Left out.*: 1\."):
        command("bonus", market.study.pk, had.row, new.row, *asked)


@only_prolific
def test_a_double_click_on_a_payment_says_that_it_worked(market, admin_client):
    def visit(name, *more):
        market.sync()
        return admin_client.get(reverse(f"study-{name}", args=[market.study.pk, *more]))

    _, bad = market.launch(approve="by_hand", budget="9").complete(), market.complete()
    double_click(admin_client, visit("decide", bad.row.pk, "reject"), "Reject", reason=REASON)
    double_click(admin_client, visit("payments"), "Approve all")
    Participation.objects.update(started_at=F("finished_at") - timedelta(minutes=6))
    double_click(admin_client, visit("payments"), "Top up")
    quote = press(admin_client, visit("bonus"), "See the total", amount="0.20", reason="Thanks")
    double_click(admin_client, quote, "Pay up to")
    market.simulator.fail_next("/pay/", Fault.ERROR_AFTER)
    double_click(admin_client, visit("payments"), "It was paid")
    assert amounts(market) == [150, 30, 20]


@only_mturk
def test_a_settlement_that_is_sent_twice_is_recorded_once(market, admin_client):
    person = market.launch().arrive().start().finish()
    assert review.late_and_unpaid(market.wait(hours=1).sync().recruitment)
    page = admin_client.get(
        reverse("study-decide", args=[market.study.pk, person.row.pk, "settle"])
    )
    double_click(admin_client, page, "Record it", reason="Cash")
