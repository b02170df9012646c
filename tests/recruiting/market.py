"""A study, the simulator that the environment points at, and people who come from it."""

from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.db.models import F

from evaluation.models.recruiting import Action, Recruitment, Submission, fingerprint
from evaluation.recruiting.attention import needs_attention
from evaluation.recruiting.checklist import launch_checklist
from evaluation.recruiting.launching import launch_paid
from evaluation.recruiting.periodic_sync import sync_recruitment
from evaluation.studies.recruiting_settings import set_recruiting
from tests.support.samples import Person, make_study, soup

# $1.50 with Prolific's third, and with MTurk's fifth.
COST = {"prolific": 200, "mturk": 180}
APPROVING = {"prolific": "/transition/", "mturk": "ApproveAssignment"}
PAYING = {"prolific": "/pay/", "mturk": "SendBonus"}


class Visitor(Person):
    def __init__(self, market, place):
        address = urlsplit(place.url)
        self.client, self.market, self.place = market.client, market, place
        self.entry = f"{address.path}?{address.query}"

    def hand_in(self):
        way = soup(self.page).select_one("#exit")
        fields = {field["name"]: field["value"] for field in way.select("input")}
        self.accepted = self.market.simulator.submit(
            self.place, way.get("action") or way["href"], fields
        )
        return self

    def leave(self, timed_out=False):
        self.market.simulator.leave(self.place, timed_out=timed_out)
        return self

    @property
    def row(self):
        key = fingerprint(self.place.submission, self.place.person)
        return Submission.objects.get(fingerprint=key)


class Market:
    def __init__(self, name, simulator, client):
        self.name, self.simulator, self.client = name, simulator, client
        self.cost, self.people = COST[name], 0

    def draft(self, design=None, **recruiting):
        """Two places of two trials, unless `design` says otherwise."""
        self.study = make_study(launch=False, **{"items": 2, "block_size": 2} | (design or {}))
        set_recruiting(
            self.study, {"recruiter": self.name, "reward": "1.50", "minutes": 5} | recruiting
        )
        return self.study

    def launch(self, design=None, pilot=False, publish=True, **recruiting):
        budget = launch_checklist(self.draft(design, **recruiting)).budget
        self.study = launch_paid(study=self.study, budget=budget, pilot=pilot)
        return self.sync() if publish else self

    @property
    def recruitment(self):
        return Recruitment.objects.get(study=self.study)

    def sync(self, times=1):
        for _ in range(times):
            self.recruitment.wake()
            sync_recruitment(self.recruitment.pk)
        return self

    def wait(self, **span):
        """Time passes for the simulator and for everything that we have written."""
        span = timedelta(**span)
        self.simulator.skip(span.total_seconds())
        for model, names in {
            Action: ["created_at", "due_at", "sent_at", "doubted_at"],
            Submission: ["seen_at", "check_due"],
            Recruitment: ["lease_until"],
        }.items():
            model.objects.update(**{name: F(name) - span for name in names})
        return self

    def arrive(self, number=None):
        self.people += 1
        place = self.simulator.take_place(number or self.people)
        return place and Visitor(self, place)

    def complete(self, number=None, **answers):
        return self.arrive(number).start().finish(**answers).hand_in()

    def paid(self):
        return [(charge.person, charge.amount) for charge in self.simulator.charges]

    def alerts(self):
        return needs_attention(self.recruitment)


only_prolific = pytest.mark.parametrize("market", ["prolific"], indirect=True)
only_mturk = pytest.mark.parametrize("market", ["mturk"], indirect=True)
