"""Turning an audience into Prolific's filters, which name choices by ids of their own."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from difflib import get_close_matches
from typing import Any

from hits.recruiter import Audience, Declined, KnownFilter

Filter = dict[str, Any]
_COUNTRY, _EARLIER_STUDIES = "current-country-of-residence", "previous_studies_blocklist"
_COUNTRIES = {"us": "united states", "gb": "united kingdom", "uk": "united kingdom"}
_BETWEEN = ".."


def chosen_filters(
    audience: Audience, known: Sequence[Filter], of_set: list[Filter]
) -> list[Filter]:
    """Prolific takes a filter set or filters, never both, so the set's own are listed too."""
    by_id = {each["filter_id"]: each for each in known}
    named = [(_COUNTRY, audience.countries), ("fluent-languages", audience.languages)]
    filters = [
        _filter(name, values, by_id)
        for name, values in [*named, *sorted(audience.filters.items())]
        if values
    ]
    if lower := audience.min_approval_rate:
        span = {"lower": lower, "upper": 100}
        filters.append({"filter_id": "approval_rate", "selected_range": span})
    if lower := audience.min_approved:
        filters.append({"filter_id": "approval_numbers", "selected_range": {"lower": lower}})
    if studies := list(audience.not_in_studies):
        filters.append({"filter_id": _EARLIER_STUDIES, "selected_values": studies})
    return _merged([*filters, *of_set])


def described(known: Filter) -> KnownFilter:
    if known.get("type") == "range":
        values = [f"{known.get('min', '')}{_BETWEEN}{known.get('max', '')}"]
    else:
        values = [str(label) for label in _choices(known).values()]
    name = known["filter_id"]
    return KnownFilter(name, known.get("title") or name, known.get("question") or "", values)


def _choices(known: Filter) -> Mapping[str, Any]:
    """Lists of studies or people belong to the whole account, so only their ids are taken."""
    return (known.get("choices") or {}) if known.get("data_type", "ChoiceID") == "ChoiceID" else {}


def _filter(name: str, values: Sequence[str], by_id: Mapping[str, Filter]) -> Filter:
    if not (known := by_id.get(name)):
        near = get_close_matches(name, by_id, n=1)
        advice = f"Did you mean {near[0]}?" if near else "Look its name up in the list of filters."
        raise Declined(f"Prolific has no filter {name!r}. {advice}")
    if known.get("type") == "range":
        return {"filter_id": name, "selected_range": _range(values, known)}
    if choices := _choices(known):
        values = [_choice(name, label, choices) for label in values]
    return {"filter_id": name, "selected_values": list(values)}


def _choice(name: str, label: str, choices: Mapping[str, Any]) -> str:
    ids = {str(known).casefold(): value for value, known in choices.items()}
    for spelling in (label.casefold(), _COUNTRIES.get(label.casefold())):
        if spelling in ids:
            return ids[spelling]
    labels = [str(each) for each in choices.values()]
    examples = " | ".join(get_close_matches(label, labels) or labels[:3])
    raise Declined(
        f"Prolific has no choice {label!r} for {name}. Write it as Prolific does, like {examples}."
    )


def _range(values: Sequence[str], known: Filter) -> dict[str, Any]:
    limits = described(known).values[0]
    problem = Declined(f"Write {known['filter_id']} as one range within {limits}.")
    low, between, high = values[0].partition(_BETWEEN)
    kind = known.get("data_type", "integer")
    try:
        ends = {"lower": low.strip(), "upper": high.strip()}
        span = {end: _bound(text, kind) for end, text in ends.items() if text}
    except ValueError:
        raise problem from None
    bounds = [known.get("min"), *span.values(), known.get("max")]
    in_order = [_bound(str(each), kind) for each in bounds if each is not None]
    if len(values) > 1 or not (between and span) or in_order != sorted(in_order):
        raise problem
    return span


def _bound(text: str, kind: str) -> Any:
    if kind == "date":
        return date.fromisoformat(text.partition("T")[0]).isoformat()
    if not math.isfinite(number := float(text)) or (kind == "integer" and number % 1):
        raise ValueError(text)
    return int(number) if kind == "integer" else number


def _merged(filters: list[Filter]) -> list[Filter]:
    """Blocklists add up. Any other filter may be set only once."""
    merged: list[Filter] = []
    for each in filters:
        name = each["filter_id"]
        earlier = next((other for other in merged if other["filter_id"] == name), None)
        if earlier is None or name in ("and", "or"):
            merged.append(dict(each))
        elif name.endswith("blocklist"):
            both = [*earlier["selected_values"], *each["selected_values"]]
            earlier["selected_values"] = list(dict.fromkeys(both))
        else:
            raise Declined(f"The filter {name} is set twice, by a setting or the set. Keep one.")
    return merged
