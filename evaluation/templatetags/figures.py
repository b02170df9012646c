from datetime import datetime, timedelta

from django import template
from django.utils import timezone

from analysis.number_text import number_text

register = template.Library()
register.filter("figure", number_text)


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
    if seconds < 48 * 3600:
        return f"about {seconds / 3600:.1f} hours left"
    return f"about {seconds / 86_400:.0f} days left"


@register.filter
def duration(length: timedelta | None) -> str:
    if length is None:
        return "–"
    minutes, seconds = divmod(round(length.total_seconds()), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
