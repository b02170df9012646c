"""One contract for every recruiter: its real client, over HTTP, against its simulator."""

import base64
import hashlib
import hmac
import time
from dataclasses import replace
from email.utils import formatdate
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hits.catalog import RECRUITERS
from hits.link import BadArrival, arrival_by_link
from hits.money import format_money, to_cents, to_decimal
from hits.mturk import MTurk
from hits.prolific import Prolific
from hits.recruiter import (
    OUTCOMES,
    Audience,
    Declined,
    Listing,
    Offer,
    OutcomeUnknown,
    RetryPolicy,
    Status,
    Unavailable,
    seconds_to_wait,
)
from hits.simulators.server import Fault

OFFER = Offer(
    reference="study-1",
    title="Judge <short> texts",
    description="Five minutes & done.",
    url="https://study.example.org/s/abc/",
    reward=150,
    minutes=5,
    time_limit_minutes=30,
    codes={outcome: outcome.upper() for outcome in OUTCOMES},
)
# $1.50 with Prolific's third, and with MTurk's fifth.
COST = {"prolific": 200, "mturk": 180}
PAYING = {"prolific": "/pay/", "mturk": "SendBonus"}
REASON = "You answered every question in under a second. " * 3
only_prolific = pytest.mark.parametrize("market", ["prolific"], indirect=True)
only_mturk = pytest.mark.parametrize("market", ["mturk"], indirect=True)


class Market:
    def __init__(self, name, simulator):
        self.name, self.simulator = name, simulator
        self.client = self.connect()

    def connect(self, timeout=20, **changes):
        environment = self.simulator.environment() | changes
        return RECRUITERS[self.name].client(environment, RetryPolicy(timeout, backoff=0))

    def publish(self, places=3, offer=OFFER):
        self.listing = self.client.draft(offer, places)
        self.client.publish(self.listing, offer, places)
        return self.listing

    def arrival(self, place):
        return self.client.read_arrival(dict(parse_qsl(urlsplit(place.url).query)))

    def finish(self, number=1):
        place = self.simulator.take_place(number)
        return_to = self.arrival(place).return_to
        way = self.client.exit(
            "finished", code="FINISHED", submission=place.submission, return_to=return_to
        )
        assert self.simulator.submit(place, way.url, way.fields)
        return place.submission

    def bonus(self, submission, amount=30):
        found = self.client.submission(submission)
        return self.client.price_bonus(self.listing, found, amount=amount, reason="Hi", key="k1")


@pytest.fixture(params=RECRUITERS)
def market(request, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with RECRUITERS[request.param].simulator(funds=100_000) as simulator:
        yield Market(request.param, simulator)


def test_a_draft_admits_nobody_and_repeating_any_step_changes_nothing(market):
    client = market.client
    listing = client.draft(OFFER, 3)
    assert market.simulator.take_place(1) is None
    assert client.listing(listing).places == 0
    assert market.publish() == market.publish() == listing
    for _ in range(2):
        client.add_places(listing, OFFER, 14)
    assert client.listing(listing) == Listing(places=14, open=True, in_use=0)
    assert market.simulator.places() == 14
    assert client.draft(replace(OFFER, reference="study-2"), 3) != listing


def test_pausing_and_stopping_admit_nobody_new(market):
    listing, client = market.publish(), market.client
    steps = [client.pause, client.pause, client.resume, client.resume, client.stop, client.stop]
    for number, step in enumerate(steps):
        step(listing)
        is_open = step == client.resume
        assert client.listing(listing).open == is_open
        assert bool(market.simulator.take_place(number)) == is_open


def test_an_approval_costs_what_was_quoted_once(market):
    market.publish(places=12)
    submission = market.finish()
    assert market.client.submission(submission).status == Status.SUBMITTED
    assert market.client.balance().currency == "USD"
    market.client.approve(submission)
    market.client.approve(submission)
    assert market.simulator.spent == market.client.quote(OFFER, 12) == COST[market.name]
    with pytest.raises(Declined):
        market.client.reject(submission, REASON)


def test_rejected_and_unsubmitted_work_cannot_be_approved(market):
    market.publish()
    rejected, late = market.finish(), market.simulator.take_place(2)
    market.simulator.leave(late, timed_out=True)
    market.client.reject(rejected, REASON)
    for submission in (rejected, late.submission):
        with pytest.raises(Declined, match="refused"):
            market.client.approve(submission)
    assert market.simulator.spent == 0


def test_a_bonus_of_thirty_cents_is_thirty_cents(market):
    market.publish()
    bonus = market.bonus(submission := market.finish())
    assert market.simulator.spent == 0
    market.client.pay_bonus(bonus)
    market.simulator.skip(600)
    assert market.client.bonuses_paid(submission) == 30
    assert market.simulator.spent == 30 + bonus.fees == {"prolific": 40, "mturk": 36}[market.name]


@pytest.mark.parametrize("fault", [fault for fault in Fault if fault != Fault.THROTTLE])
def test_a_payment_in_doubt_is_reported_and_not_resent(market, fault):
    market.publish()
    bonus = market.bonus(market.finish())
    market.simulator.fail_next(PAYING[market.name], fault)
    with pytest.raises(OutcomeUnknown):
        market.connect(timeout=0.3 if "timeout" in fault else 20).pay_bonus(bonus)
    with market.simulator.lock:
        assert len(market.simulator.charges) == fault.endswith("after")


def test_throttling_and_failed_reads_are_retried_then_reported(market):
    market.publish()
    bonus = market.bonus(market.finish())
    market.simulator.fail_next("", Fault.THROTTLE)
    market.client.pay_bonus(bonus)
    market.simulator.fail_next("", Fault.ERROR_BEFORE)
    assert len(market.client.submissions(market.listing)) == len(market.simulator.charges) == 1
    for _ in range(RetryPolicy.tries):
        market.simulator.fail_next("", Fault.THROTTLE)
    with pytest.raises(Unavailable):
        market.client.balance()


def test_retry_after_is_read_as_seconds_or_as_a_date():
    asked = ["7", formatdate(time.time() + 90, usegmt=True), formatdate(0), "soon", "", "999999"]
    waits = [seconds_to_wait({"retry-after": each}) for each in asked]
    assert waits == pytest.approx([7, 90, 0, 0, 0, 3600], abs=5)


@pytest.mark.parametrize("count", [250, 200])
def test_every_page_of_submissions_is_read(market, count):
    # On MTurk, 900 places are exactly one full page of HITs.
    market.simulator.funds = 10**6
    listing = market.publish(places=900)
    made = {market.finish(number) for number in range(count)}
    assert sorted(each.id for each in market.client.submissions(listing)) == sorted(made)


def test_only_someone_holding_a_place_in_this_listing_is_vouched_for(market):
    listing = market.publish()
    place = market.simulator.take_place(1)
    arrival, vouches = market.arrival(place), market.client.vouches_for
    assert (arrival.person, arrival.submission) == (place.person, place.submission)
    assert vouches(listing, arrival)
    assert not vouches("ANOTHER", arrival)
    assert not vouches(listing, replace(arrival, submission="NONE", batch="NONE"))
    market.simulator.leave(place, timed_out=False)
    assert not vouches(listing, arrival)


def test_too_little_money_is_a_plain_refusal(market):
    market.simulator.funds = 100
    with pytest.raises(Declined, match=r"(?i)insufficient funds"):
        market.publish()


def test_bad_settings_are_named_and_never_quoted(market):
    secret = {"prolific": "PROLIFIC_API_TOKEN", "mturk": "AWS_ACCESS_KEY_ID"}[market.name]
    for value in ("", "WRONGSECRET", "WRONG\nSECRET"):
        with pytest.raises(Declined) as refusal:
            market.connect(**{secret: value}).balance()
        assert "WRONG" not in str(refusal.value)
    endpoint = next(name for name in market.simulator.environment() if name.endswith("_URL"))
    with pytest.raises(Declined, match=f"{endpoint} must be an https"):
        market.connect(**{endpoint: market.simulator.url.replace("http", "ftp")})


@only_prolific
def test_prolific_gets_choice_ids_and_codes_that_never_approve(market):
    audience = Audience(("US", "canada"), ("English",), 95, not_in_studies=("old",))
    study = market.simulator.studies[market.publish(offer=replace(OFFER, audience=audience))]
    assert study["filters"] == [
        {"filter_id": "current-country-of-residence", "selected_values": ["1", "45"]},
        {"filter_id": "fluent-languages", "selected_values": ["19"]},
        {"filter_id": "approval_rate", "selected_range": {"lower": 95, "upper": 100}},
        {"filter_id": "previous_studies_blocklist", "selected_values": ["old"]},
    ]
    actions = {code["code"]: code["actions"][0]["action"] for code in study["completion_codes"]}
    assert actions.pop("FINISHED") == "MANUALLY_REVIEW"
    assert set(actions.values()) == {"REQUEST_RETURN"}
    with pytest.raises(Declined, match="no choice 'Atlantis'"):
        market.client.quote(replace(OFFER, audience=Audience(("Atlantis",))), 3)


@only_prolific
def test_prolific_does_not_publish_a_draft_that_someone_made_dearer(market):
    listing = market.client.draft(OFFER, 3)
    market.simulator.studies[listing]["reward"] = 900
    with pytest.raises(Declined, match="edited"):
        market.client.publish(listing, OFFER, 3)


@only_prolific
def test_prolific_webhooks_are_confirmed_and_their_signatures_checked(market):
    market.client.subscribe("https://study.example.org/hooks/prolific/")
    assert [hook["is_enabled"] for hook in market.simulator.hooks.values()] == [True]
    signature = base64.b64encode(hmac.new(b"s", b"1700{}", hashlib.sha256).digest()).decode()
    headers = {"X-Prolific-Request-Timestamp": "1700", "X-Prolific-Request-Signature": signature}
    assert Prolific.is_signed({"PROLIFIC_WEBHOOK_SECRET": "s"}, headers, b"{}")
    assert not Prolific.is_signed({"PROLIFIC_WEBHOOK_SECRET": "s"}, headers, b"{ }")
    assert not Prolific.is_signed({}, headers, b"{}")


@only_mturk
def test_mturk_asks_for_the_papers_workers_and_pays_the_masters_fee(market):
    offer = replace(OFFER, reward=100, audience=MTurk.audience_presets["paper"])
    rules = market.simulator.types[market.publish(20, offer)]["QualificationRequirements"]
    assert [list(rule.values()) for rule in rules] == [
        ["2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "Exists"],
        ["00000000000000000071", "In", [{"Country": "US"}, {"Country": "CA"}]],
        ["000000000000000000L0", "GreaterThanOrEqualTo", [99]],
    ]
    assert [len(hit["slots"]) for hit in market.simulator.hits.values()] == [9, 9, 2]
    market.client.approve(market.finish())
    assert market.simulator.spent == market.client.quote(offer, 20) == 125


@only_mturk
def test_mturk_remembers_a_bonus_token_for_a_day_only(market):
    market.publish()
    bonus = market.bonus(market.finish())
    market.client.pay_bonus(bonus)
    with pytest.raises(OutcomeUnknown, match="seen this bonus"):
        market.client.pay_bonus(bonus)
    assert len(market.simulator.charges) == 1
    market.simulator.skip(25 * 3600)
    market.client.pay_bonus(bonus)
    assert len(market.simulator.charges) == 2


def test_mturk_submits_to_its_two_hosts_only():
    query = {"workerId": "A1", "assignmentId": "B2", "hitId": "C3"}
    for site in ("https://www.mturk.com/", "https://workersandbox.mturk.com", ""):
        assert MTurk.read_arrival(query | {"turkSubmitTo": site}).return_to == site.rstrip("/")
    with pytest.raises(BadArrival):
        MTurk.read_arrival(query | {"turkSubmitTo": "https://www.mturk.com.example.org"})
    assert MTurk.read_arrival({"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}) is None


@pytest.mark.parametrize(
    "unfilled", ["%SURVEY_CODE%", "{{%PROLIFIC_PID%}}", "${e://Field/id}", "XXXX", "[ID]"]
)
def test_a_placeholder_is_not_a_person(unfilled):
    with pytest.raises(BadArrival):
        arrival_by_link({"id": unfilled}, "visit")


@given(st.integers(0, 10**8))
def test_amounts_survive_being_written(cents):
    assert to_cents(to_decimal(cents)) == cents


def test_amounts_are_never_guessed():
    assert [to_cents(text) for text in ("1.5", "0.07", " 30 ")] == [150, 7, 3000]
    assert format_money(123456, "GBP") == "£1,234.56"
    for text in ("1,50", "1.505", "-1", "$1", "1e3", "", "nan"):
        with pytest.raises(ValueError, match="not an amount"):
            to_cents(text)
