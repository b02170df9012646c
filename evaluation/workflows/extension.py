"""Extending a launched study: one amendment, its blocks, and its places with any recruiter."""

import hashlib
import json

from django.db import transaction

from evaluation.collection.claims import lock_study
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import Amendment, Study
from evaluation.recruiting.actions import checked_reason
from evaluation.recruiting.launching import want_open_places
from evaluation.studies.blocks import in_turns, store_blocks
from evaluation.studies.events import was_read
from evaluation.studies.extension import Extension, added_in_words, check_extendable
from evaluation.studies.progress import study_progress
from evaluation.studies.recruiting_settings import paid_recruitment


def extension_cost(extension: Extension) -> int:
    """In cents. Nothing for a study by link."""
    recruitment = paid_recruitment(extension.study)
    return extension.size.blocks * recruitment.place_budget if recruitment else 0


def describe_extension(extension: Extension) -> list[str]:
    """What a researcher should know before confirming it."""
    added, size = added_in_words(raters=extension.raters, items=extension.items), extension.size
    sentences = [f"This adds {added}: {size.answers:,} answers in {size.blocks:,} places."]
    if recruitment := paid_recruitment(extension.study):
        cost = recruitment.money(extension_cost(extension))
        sentences.append(f"They cost {cost}, and the budget rises by as much.")
    if was_read(extension.study) is False:
        return [*sentences, "Nobody has read the results, so the error rate stays at 5%."]
    return [
        *sentences,
        "The results may have been read, so this raises the chance of a false positive above 5%. "
        "The report will say by how much, and which p value to ask for instead.",
    ]


@transaction.atomic
def extend_study(
    *, extension: Extension, reason: str, confirmed: int = 0, actor: Actor = COMMAND
) -> Study:
    """`confirmed` is the cost that the researcher was shown. One reason extends a study once."""
    study, reason = lock_study(extension.study.pk), checked_reason(reason)
    check_extendable(study)
    if study.amendments.filter(reason=reason).exists():
        raise Refused("The study is already extended for that reason. To add more, give another.")
    if study.added_sizes != extension.study.added_sizes or confirmed != extension_cost(extension):
        raise Refused("The study or the cost is not as it was shown. Check it, and confirm again.")
    if recruitment := paid_recruitment(study):
        if recruitment.wanted < study.open_blocks:
            raise Refused("Open the places after the pilot first.")
        recruitment.store(budget=recruitment.budget + confirmed)
    for part in in_turns(extension.blocks, first=study.open_blocks + 1):
        store_blocks(study, part)
    _record(study, extension, reason)
    study.added_sizes = [*(study.added_sizes or []), extension.layout]
    study.save(update_fields=["added_sizes"])
    want_open_places(study)
    terms = added_in_words(raters=extension.raters, items=extension.items)
    terms += f", for {recruitment.money(confirmed)}" if recruitment else ""
    audit(actor, "Extended the study.", study, terms)
    return study


def _record(study: Study, extension: Extension, reason: str) -> Amendment:
    """Its document names the hash of what it amends, so the record forms a chain."""
    earlier = study.amendments.last()
    facts = {
        "amends": earlier.sha256 if earlier else study.frozen_hash,
        "first_block": study.open_blocks + 1,
        "raters": extension.layout["raters"],
    }
    document = json.dumps(extension.document | facts, sort_keys=True, ensure_ascii=False)
    return study.amendments.create(
        raters=extension.raters,
        stimuli=extension.stimuli,
        items=extension.items,
        reason=reason,
        answers=study_progress(study).counted_answers,
        after_reading=was_read(study),
        document=document,
        sha256=hashlib.sha256(document.encode()).hexdigest(),
    )
