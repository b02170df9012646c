from datetime import datetime

from django import template
from django.utils import timezone

register = template.Library()


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def time_left(end: datetime) -> str:
    seconds = (end - timezone.now()).total_seconds()
    if seconds < 55:
        return f"about {max(1, round(seconds / 10)) * 10} seconds left"
    if seconds < 90:
        return "about a minute left"
    if seconds < 90 * 60:
        return f"about {seconds / 60:.0f} minutes left"
    return f"about {seconds / 3600:.1f} hours left"
