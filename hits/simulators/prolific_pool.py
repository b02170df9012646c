"""The made-up people of the simulated Prolific, and the filters that choose among them."""

from typing import Any

POOL_SIZE = 6000
# Prolific gives a smaller count as zero.
FEWEST_COUNTED = 25
_SELECTS = {
    "current-country-of-residence": {"0": "United Kingdom", "1": "United States", "45": "Canada"},
    "fluent-languages": {"19": "English", "28": "German", "68": "Spanish"},
    "sex": {"0": "Male", "1": "Female"},
}
_RANGES = {"age": (18, 100), "approval_rate": (0, 100), "approval_numbers": (0, 100_000)}
_LISTS = {"previous_studies_blocklist": "StudyID", "custom_allowlist": "ParticipantID"}
_KINDS: dict[str, dict[str, Any]] = {
    **{
        name: {"type": "select", "data_type": "ChoiceID", "choices": choices}
        for name, choices in _SELECTS.items()
    },
    **{
        name: {"type": "range", "data_type": "integer", "min": low, "max": high}
        for name, (low, high) in _RANGES.items()
    },
    **{name: {"type": "select", "data_type": kind, "choices": {}} for name, kind in _LISTS.items()},
}
FILTERS = [
    {"filter_id": name, "title": name.replace("-", " ").replace("_", " ").title(), **kind}
    for name, kind in _KINDS.items()
]
Filter = dict[str, Any]


def profile(number: int) -> dict[str, Any]:
    return {
        "current-country-of-residence": ("0", "1", "45")[number % 3],
        "fluent-languages": ("19", "19", "19", "28", "68")[number % 5],
        "sex": str(number % 2),
        "age": 18 + number % 60,
        "approval_rate": 100 - number % 7,
        "approval_numbers": number,
        "custom_allowlist": f"{number:024x}",
    }


def demographics(person: str) -> dict[str, object]:
    """As the export's columns have them."""
    own, country = profile(int(person, 16)), "current-country-of-residence"
    return {
        "Age": own["age"],
        "Sex": _SELECTS["sex"][own["sex"]],
        "Ethnicity simplified": "Other",
        "Country of birth": _SELECTS[country][own[country]],
        "Country of residence": _SELECTS[country][own[country]],
        "Nationality": _SELECTS[country][own[country]],
        "Language": _SELECTS["fluent-languages"][own["fluent-languages"]],
        "Student status": "DATA_EXPIRED",
        "Employment status": "Full-Time",
    }


def is_valid(chosen: Filter) -> bool:
    name = chosen["filter_id"]
    if name in ("and", "or"):
        return all(map(is_valid, chosen["selected_filters"]))
    if name in _RANGES:
        low, high = _RANGES[name]
        ends = [end for end in chosen.get("selected_range", {}).values() if end is not None]
        return bool(ends) and all(isinstance(end, int) and low <= end <= high for end in ends)
    values = set(chosen.get("selected_values", []))
    return bool(values) and (name in _LISTS or values <= set(_SELECTS.get(name, {})))


def count_eligible(filters: list[Filter]) -> int:
    if not filters:
        return POOL_SIZE
    people = map(profile, range(POOL_SIZE))
    count = sum(all(_passes(own, each) for each in filters) for own in people)
    return count if count >= FEWEST_COUNTED else 0


def _passes(own: dict[str, Any], chosen: Filter) -> bool:
    name = chosen["filter_id"]
    if name in ("and", "or"):
        passed = [_passes(own, each) for each in chosen["selected_filters"]]
        return all(passed) if name == "and" else any(passed)
    if name in _RANGES:
        (low, high), span = _RANGES[name], chosen["selected_range"]
        return bool((span.get("lower") or low) <= own[name] <= (span.get("upper") or high))
    return name.endswith("blocklist") or own[name] in chosen["selected_values"]
