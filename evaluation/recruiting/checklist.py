"""What a paid launch will cost, and what would prevent it. Checking spends nothing."""

import hashlib
import json
import math
import re
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from evaluation.design.recruiting import APPROVAL_RULES, RecruitingSettings
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.accounts import fees_at_most
from evaluation.recruiting.connection import connect
from evaluation.studies.checks import launch_blockers
from hits.money import divide_up, format_money, to_cents
from hits.prolific import Prolific
from hits.recruiter import KnownFilter, Offer, RecruiterError, is_loopback

PILOT_PLACES = 5
# The default budget leaves a tenth for replacements, late finishers and bonuses.
SPARE_PARTS = 10
FAIR_HOURLY = {"GBP": 900, "USD": 1200}
REHEARSAL_SITE = "https://rehearsal.invalid"


class Check(NamedTuple):
    name: str
    verdict: Literal["ok", "warning", "blocked"]
    text: str


@dataclass
class Checklist:
    """Amounts are in cents."""

    recruiting: RecruitingSettings
    offer: Offer
    places: int
    # A hash of all its settings, so that nobody confirms a study that has since been edited.
    version: str
    # Those bought at launch: all of them, or the first wave's.
    first_places: int
    place_cost: int = 0
    most_bonus: int = 0
    available: int = 0
    # How many people the recruiter's filters admit, where it says.
    eligible: int | None = None
    checks: list[Check] = field(default_factory=list)

    @property
    def bonus_reserve(self) -> int:
        """The largest bonus for accuracy, with its fees."""
        if not (self.most_bonus and self.place_cost):
            return 0
        reward = self.recruiting.reward_cents
        return self.most_bonus + fees_at_most(self.most_bonus, reward, self.place_cost)

    @property
    def place_budget(self) -> int:
        return self.place_cost + self.bonus_reserve

    @property
    def total(self) -> int:
        return self.places * self.place_budget

    @property
    def budget(self) -> int:
        spare = divide_up(self.places, SPARE_PARTS) * self.place_budget
        return to_cents(self.recruiting.budget) if self.recruiting.budget else self.total + spare

    @property
    def pilot_places(self) -> int:
        return PILOT_PLACES if self.first_places > PILOT_PLACES else 0

    @property
    def first_total(self) -> int:
        return self.first_places * self.place_budget

    @property
    def pilot_total(self) -> int:
        return self.pilot_places * self.place_budget

    @property
    def blockers(self) -> list[str]:
        return [check.text for check in self.checks if check.verdict == "blocked"]

    def money(self, cents: int) -> str:
        return format_money(cents, self.recruiting.currency)

    def add(self, name: str, text: str, *, blocked: object = False, warn: object = False) -> None:
        self.checks.append(Check(name, "blocked" if blocked else "warning" if warn else "ok", text))


def version_of(study: Study, recruiting: RecruitingSettings) -> str:
    described = json.dumps([study.settings, recruiting.model_dump()], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()


def time_limit(study: Study, recruiting: RecruitingSettings) -> int:
    """The minutes that a person may take. Prolific's minimum applies to every recruiter."""
    least = math.ceil(2 + 2 * recruiting.minutes + 2 * math.sqrt(recruiting.minutes))
    return max(least, study.design.lease_minutes)


def launch_checklist(study: Study, *, with_balance: bool = True) -> Checklist:
    recruitment = Recruitment.objects.get(study=study)
    recruiting = recruitment.parsed_settings
    offer = _offer(study, recruitment)
    version = version_of(study, recruiting)
    checklist = Checklist(recruiting, offer, study.planned_blocks, version, study.open_blocks)
    for blocker in launch_blockers(study):
        checklist.add("Design", blocker, blocked=True)
    if recruiting.repeat and (study.design.between or any(f.between for f in study.design.factors)):
        text = "Someone who takes part again would meet a second condition. Turn off repeat."
        checklist.add("Design", text, blocked=True)
    if recruiting.repeat and (study.design.practice or any(p.items for p in study.design.phases)):
        text = "Practice would show items to someone who has met them. Turn off repeat or practice."
        checklist.add("Design", text, blocked=True)
    if bonus := study.design.bonus:
        trials = min(study.design.block_size, study.item_count)
        checklist.most_bonus = bonus.earned(trials, trials)
        if bonus.currency != recruiting.currency:
            text = f"The bonus is in {bonus.currency} and the reward in {recruiting.currency}."
            checklist.add("Bonus", f"{text} Use one currency.", blocked=True)
    _check_listing(checklist)
    _check_pay(checklist)
    _check_address(checklist)
    notice = recruiting.client.notice
    try:
        client = connect(study, recruiting.recruiter, waiting=True)
        notice = client.notice
        checklist.place_cost = client.quote(offer, max(checklist.places, 1))
        balance = client.balance()
        if reach := client.reach(offer.audience):
            checklist.offer = replace(offer, audience=reach.audience)
            checklist.eligible = reach.people
    except RecruiterError as error:
        rewards = checklist.money(checklist.places * recruiting.reward_cents)
        checklist.add("Cost", f"{rewards} in rewards. The fees need the account.", warn=True)
        checklist.add("Account", str(error), blocked=True)
    else:
        _check_cost(checklist)
        _check_balance(checklist, balance.available if with_balance else None, balance.currency)
    _describe_people(checklist)
    if notice:
        checklist.checks.insert(0, Check(recruiting.label, "warning", notice))
    return checklist


def find_filters(study: Study, word: str = "") -> list[KnownFilter]:
    """Prolific's filters whose name, title or question has the word, those named by it first."""
    try:
        known = connect(study, Prolific.name, waiting=True).known_filters()
    except RecruiterError as error:
        raise Refused(str(error)) from None
    word = word.casefold()
    found = [f for f in known if word in f"{f.name} {f.title} {f.question}".casefold()]
    return sorted(found, key=lambda each: (word not in re.split("[-_]", each.name), each.name))


def _offer(study: Study, recruitment: Recruitment) -> Offer:
    recruiting, audience = recruitment.parsed_settings, recruitment.parsed_settings.audience
    if recruiting.client.filters_by_study and not study.simulated:
        earlier = Recruitment.objects.filter(
            study__in=study.design.keep_out,
            study__simulated=False,
            settings__recruiter=recruiting.recruiter,
        )
        listings = earlier.exclude(listing="").values_list("listing", flat=True)
        audience = replace(audience, not_in_studies=(*audience.not_in_studies, *listings))
    what = "Go through short cases" if study.design.show else "Read short explanations"
    usual = f"{what} and answer questions about them."
    return Offer(
        reference=recruitment.reference,
        # Not the study's name, which may give its conditions away.
        title=recruiting.title or study.design.words["title"][:128],
        description=recruiting.description or f"{usual} {study.design.bonus_terms}".strip(),
        url=(REHEARSAL_SITE if study.simulated else settings.PUBLIC_URL) + study.entry_path,
        reward=recruiting.reward_cents,
        minutes=recruiting.minutes,
        time_limit_minutes=time_limit(study, recruiting),
        codes={},
        audience=audience,
        repeat=recruiting.repeat,
        content_warning=study.design.content_warning,
        explicit=recruiting.explicit,
        simultaneous=recruiting.simultaneous,
    )


def _check_listing(checklist: Checklist) -> None:
    offer = checklist.offer
    shown = {
        "Title": offer.title,
        "Description": offer.description,
        "Content warning": offer.content_warning,
    }
    for name, text in shown.items():
        if problem := checklist.recruiting.client.text_problem(text):
            checklist.add(name, f"The {name.lower()} cannot be listed. {problem}", blocked=True)


def _check_pay(checklist: Checklist) -> None:
    recruiting, money = checklist.recruiting, checklist.money
    hourly = recruiting.reward_cents * 60 // recruiting.minutes
    least, fair = (
        recruiting.client.minimum_hourly[recruiting.currency],
        FAIR_HOURLY[recruiting.currency],
    )
    text = (
        f"{money(recruiting.reward_cents)} for {recruiting.minutes} min is {money(hourly)} an hour."
    )
    if hourly < least:
        enough = money(divide_up(least * recruiting.minutes, 60))
        text += f" {recruiting.label} requires {money(least)}, so pay at least {enough}."
    elif hourly < fair:
        text += f" We recommend {money(fair)} or more."
    checklist.add("Pay", text, blocked=hourly < least, warn=hourly < fair)


def _describe_people(checklist: Checklist) -> None:
    who = checklist.offer.audience
    filters = {
        f"in {', '.join(who.countries)}": who.countries,
        f"fluent in {', '.join(who.languages)}": who.languages,
        f"approval rate from {who.min_approval_rate}%": who.min_approval_rate,
        f"at least {who.min_approved:,} approved tasks": who.min_approved,
        "Masters": who.masters,
        f"not in the studies {', '.join(who.not_in_studies)}": who.not_in_studies,
    }
    chosen = "; ".join([*(text for text, given in filters.items() if given), *who.further_terms])
    text, eligible = f"Only: {chosen}." if chosen else "Anyone.", checklist.eligible
    if eligible is not None:
        text += f" {eligible:,} people are eligible." if eligible else " Under 25 are eligible."
    if too_few := eligible is not None and eligible < checklist.places:
        text += " The study may never fill, so consider wider filters."
    if at_once := checklist.offer.simultaneous:
        text += f" At most {at_once:,} can work at once."
    checklist.add("Audience", text, warn=too_few)
    checklist.add(
        "Approval", f"Paid automatically: {APPROVAL_RULES[checklist.recruiting.approve]}."
    )


def _check_address(checklist: Checklist) -> None:
    address = urlsplit(checklist.offer.url)
    if address.scheme == "https" and not is_loopback(checklist.offer.url):
        checklist.add("Address", f"People are sent to https://{address.netloc}.")
    else:
        text = "People need a public https:// address. Set STUDYPLATFORM_PUBLIC_URL and restart."
        checklist.add("Address", text, blocked=True)


def _check_cost(checklist: Checklist) -> None:
    money, reward = checklist.money, checklist.recruiting.reward_cents
    reserve = checklist.bonus_reserve
    bonus = f" + up to {money(reserve)} for the bonus and its fees" if reserve else ""
    checklist.add(
        "Cost",
        f"{checklist.places:,} places × ({money(reward)} + {money(checklist.place_cost - reward)} "
        f"in fees{bonus}) = {money(checklist.total)}.",
    )
    if checklist.first_places < checklist.places:
        checklist.add(
            "Waves",
            f"Only the first wave's {checklist.first_places:,} places are bought now, for "
            f"{money(checklist.first_total)}. Each later wave is bought when it opens, within the "
            "cap and without asking again.",
        )
    spare = checklist.budget - checklist.total
    text = f"The cap is {money(checklist.budget)}, which "
    if spare < 0:
        text += f"is too little. Raise it to at least {money(checklist.total)}."
    else:
        text += f"leaves {money(spare)} for replacements, late finishers and bonuses."
    if lavish := spare > checklist.total:
        text += " That is more than the study itself costs."
    checklist.add("Budget", text, blocked=spare < 0, warn=lavish or spare < checklist.place_budget)


def _check_balance(checklist: Checklist, available: int | None, currency: str) -> None:
    if currency != checklist.recruiting.currency:
        text = f"The account is in {currency}. Set the study's currency to match."
        checklist.add("Account", text, blocked=True)
        return
    if available is None:
        # Even "enough" or "too little" would give the amount away, by trying out rewards.
        checklist.add("Account", "Only those who may spend see its balance.", warn=True)
        return
    text = f"{checklist.money(available)} is available."
    if available < checklist.total:
        text += f" Add {checklist.money(checklist.total - available)} for the whole study."
    least = checklist.pilot_total or checklist.first_total
    checklist.add("Account", text, blocked=available < least, warn=available < checklist.total)
    checklist.available = available
