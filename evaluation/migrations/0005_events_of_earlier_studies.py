"""Events for the studies that ran before any were recorded, from their dates and the audit log.

That release logged exclusions, erasures and downloads, but not visits to the results page. So a
reading can sometimes be proved, and seldom ruled out.
"""

from typing import Any

from django.db import migrations
from django.db.models import Q

_KINDS = {"person exclude": "excluded", "person include": "included", "person erase": "erased"}
_WITHOUT_OUTCOMES = ["study download preregistration.md", "study download design.json"]


def recover_events(apps: Any, schema_editor: Any) -> None:
    event = apps.get_model("evaluation", "StudyEvent")
    for study in apps.get_model("evaluation", "Study").objects.exclude(launched_at=None):
        read_at = _first_reading(study)
        found = [{"kind": "results_read", "created_at": read_at}] if read_at else []
        if not read_at and _was_readable(study):
            found.append({"kind": "reading_unknown"})
        removed_at_close = set()
        for participation in study.participations.select_related("participant"):
            changes = _changes(study, participation, read_at)
            found += changes
            before = [c for c in changes if study.closed_at and c["created_at"] < study.closed_at]
            if before and before[-1]["kind"] != "included":
                removed_at_close.add(participation.pk)
        if study.closed_at:
            found += _early_close(study, removed_at_close)
        event.objects.bulk_create(event(study=study, **each) for each in found)


def _was_readable(study: Any) -> bool:
    """Before it was closed or full, results needed a look, which was recorded."""
    blocks = set(study.participations.exclude(finished_at=None).values_list("block", flat=True))
    return bool(blocks) and (bool(study.closed_at) or len(blocks) == study.blocks.count())


def _first_reading(study: Any) -> Any:
    downloads = study.project.audit.filter(
        Q(action__startswith="study download") | Q(action="study report"),
        subject__startswith=f"Study {study.pk},",
    ).exclude(action__in=_WITHOUT_OUTCOMES)
    times = [
        *downloads.values_list("created_at", flat=True),
        *study.looks.values_list("created_at", flat=True),
    ]
    finishes = study.participations.exclude(finished_at=None).values_list("finished_at", flat=True)
    first_finish = min(finishes, default=None)
    return min((time for time in times if first_finish and time > first_finish), default=None)


def _changes(study: Any, participation: Any, read_at: Any) -> list[dict[str, Any]]:
    state, reason = participation.state, participation.exclusion_reason
    if participation.excluded_by_rule or not (reason or state == "erased"):
        return []
    entries = study.project.audit.filter(
        action__in=_KINDS, subject__endswith=participation.participant.pseudonym
    )
    logged: list[tuple[str, Any]] = []
    for entry in entries.order_by("pk"):
        kind = _KINDS[entry.action]
        # An erasure covers all of a person's studies. A second click was logged, and did nothing.
        applies = kind == "erased" or entry.subject.startswith(f"Study {study.pk},")
        if applies and kind != (logged[-1][0] if logged else "included"):
            logged.append((kind, entry.created_at))
    if reason and not logged:
        logged = [("excluded", None), *[("included", None)] * (state != "excluded")]
    # An exclusion without a date is put after the close, so that no early close is made up.
    undated = max(filter(None, [study.closed_at, participation.active_at]))
    changes = [
        {
            "kind": kind,
            "participation": participation,
            "created_at": time or undated,
            "after_reading": True if time and read_at and read_at < time else None,
        }
        for kind, time in logged
    ]
    # Only the latest reason was kept.
    for change in [each for each in changes if each["kind"] == "excluded"][-1:]:
        change["reason"] = reason
    return changes


def _early_close(study: Any, removed: set[int]) -> list[dict[str, Any]]:
    finishers = study.participations.filter(
        finished_at__lte=study.closed_at,
        state__in=["completed", "surplus", "excluded", "erased"],
        excluded_by_rule=False,
    ).values_list("pk", "block", "block__size")
    filled = {block: size for pk, block, size in finishers if pk not in removed}
    if len(filled) == study.blocks.count():
        return []
    answers = sum(filled.values())
    return [{"kind": "closed_early", "answers": answers, "created_at": study.closed_at}]


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0004_study_events")]
    operations = [migrations.RunPython(recover_events, migrations.RunPython.noop)]
