from typing import Any

from django import template

from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.attention import needs_attention
from evaluation.recruiting.checklist import Checklist
from evaluation.recruiting.launching import cost_after_pilot
from evaluation.recruiting.listing import completed, describe_listing
from evaluation.studies.recruiting_settings import paid_recruitment, recruiting_of
from hits.money import format_money, to_decimal

register = template.Library()
register.filter("decimal", to_decimal)
register.filter("in_currency", format_money)


@register.filter
def money(cents: int, account: Recruitment | Checklist) -> str:
    return account.money(cents)


@register.simple_tag
def recruiting_facts(study: Study) -> dict[str, Any]:
    facts: dict[str, Any] = {"settings": recruiting_of(study)}
    if recruitment := paid_recruitment(study):
        facts |= {
            "recruitment": recruitment,
            "standing": describe_listing(recruitment),
            "attention": len(needs_attention(recruitment)),
            "after_pilot": cost_after_pilot(recruitment),
            "completed": completed(recruitment),
        }
    return facts
