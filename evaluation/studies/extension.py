"""Planning more raters or more items for a launched study."""

import json
from copy import copy
from dataclasses import dataclass, replace

from analysis._wording import listed
from evaluation.design.study import Design
from evaluation.errors import Refused
from evaluation.models import Asset, ExplanationSet, Study
from evaluation.models.studies import Portion
from evaluation.studies.checks import launch_blockers
from evaluation.studies.drafts import MAX_ANSWERS
from evaluation.studies.fitting import check_fit
from evaluation.studies.launch import design_document
from evaluation.studies.materials import Materials, joined, load_materials
from evaluation.studies.planning import PlannedTrial, Planner

# An extension is stored in one transaction, which must stay short.
MOST_ADDED_ANSWERS = 20_000


@dataclass(frozen=True)
class Extension:
    """`study` is as it was read. `layout` is for its `added_sizes`."""

    study: Study
    raters: int
    stimuli: ExplanationSet | None
    layout: dict
    blocks: list[list[PlannedTrial]]
    # The new items and blocks, in the form of a frozen design.
    document: dict

    @property
    def items(self) -> int:
        return int(self.layout["new_items"])

    @property
    def size(self) -> Portion:
        return self.study.portion(self.layout)


def added_in_words(*, raters: int, items: int) -> str:
    if raters:
        return f"{raters:,} more rater{'s' * (raters != 1)} for every item"
    return f"{items:,} more item{'s' * (items != 1)}"


def check_extendable(study: Study) -> None:
    if study.simulated:
        raise Refused("A rehearsal cannot be extended. Extend the study itself.")
    if study.is_draft:
        raise Refused("This study is still a draft, so edit its size instead.")
    if study.wave_sizes:
        raise Refused("A study in waves keeps the size that its rule was set for. Make a copy.")
    if study.closed_at:
        raise Refused("This study is closed for good. Make a copy of it to run it again.")


def plan_extension(
    study: Study, *, raters: int = 0, stimuli: ExplanationSet | None = None
) -> Extension:
    """More `raters` for every item, or the items of `stimuli` that it lacks. Stores nothing."""
    check_extendable(study)
    if raters < 0 or bool(raters) == bool(stimuli):
        raise Refused("Add either one or more raters for every item, or the items of a set.")
    design, everything = _for_added_blocks(study), _in_use(study)
    dealt, rounds, source = everything, raters, study
    new = Materials({}, {}, {}, None)
    if stimuli:
        source = _drawing_on(study, stimuli)
        dealt = new = _new_items(source, study, everything)
        everything = joined([everything, new], design)
        if blockers := launch_blockers(source, everything):
            raise Refused(" ".join(blockers))
        rounds = design.raters + sum(each.raters for each in study.amendments.all())
    layout = dealt.size(design) | {"raters": rounds, "new_items": len(new.real)}
    most = min(MOST_ADDED_ANSWERS, MAX_ANSWERS - study.open_answers)
    if (answers := study.portion(layout).answers) > most:
        raise Refused(f"That is {answers:,} more answers, and one extension can add {most:,}.")
    planner = Planner(design, everything)
    cells = planner.dealt(dealt, rounds, portion=len(study.open_portions))
    blocks = list(planner.blocks_of(cells, before=study.open_blocks))
    document = json.loads(design_document(source, replace(new, by_role={}), blocks))
    return Extension(study, raters, stimuli, layout, blocks, document)


def _for_added_blocks(study: Study) -> Design:
    """No block gets longer than those for which the consent, the pay and the bonus were set."""
    longest = min(study.design.block_size, study.item_count)
    return study.design.changed(sample_items=None, block_size=longest)


def _drawing_on(study: Study, stimuli: ExplanationSet) -> Study:
    """The study as if it had these stimuli, and used them all. It is never saved."""
    other = copy(study)
    other.explanations, other.design = stimuli, _for_added_blocks(study)
    return other


def _in_use(study: Study) -> Materials:
    parts = [load_materials(study)]
    for amendment in study.amendments.exclude(stimuli=None):
        assert amendment.stimuli is not None
        keys = {each["item"] for each in json.loads(amendment.document)["items"]}
        found = load_materials(_drawing_on(study, amendment.stimuli))
        parts.append(found.only(item for item in found.real if item.key in keys))
    return joined(parts, study.design)


def _new_items(source: Study, study: Study, in_use: Materials) -> Materials:
    stimuli = source.explanations
    _check_alike(stimuli, study)
    found, known = load_materials(source), {item.key for item in in_use.everything}
    fresh = [
        item
        for page in found.pages.values() or ([item] for item in found.real)
        if known.isdisjoint(item.key for item in page)
        for item in page
    ]
    if not fresh:
        raise Refused(
            f"{stimuli} has no item that the study lacks. Items are matched by their names, so "
            "give the new ones names of their own."
        )
    missing = {key: names for key, names in found.missing.items() if key not in known}
    new = replace(found.only(fresh), by_role=in_use.by_role, missing=missing)
    if labels := [label for label in new.labels if label not in study.labels]:
        raise Refused(f"The new items have labels that the study lacks: {listed(labels)}.")
    check_fit(source.design, stimuli, new)
    return new


def _check_alike(stimuli: ExplanationSet, study: Study) -> None:
    own = study.explanations
    if stimuli.project_id != study.project_id:
        raise Refused(f"{stimuli} belongs to another project. Import it into this study's.")
    if study.pair_list:
        raise Refused("A study with its own list of pairs can gain raters, but no items.")
    if stimuli.is_table != own.is_table:
        kind = "a table of stimuli" if own.is_table else "explanations"
        raise Refused(f"This study shows {kind}, so its new items must be {kind} too.")
    names = set(stimuli.compared_conditions.values_list("name", flat=True))
    if lacking := [name for name in study.design.conditions if name not in names]:
        raise Refused(f"{stimuli} has no condition {listed(lacking)}. Spell it as the study does.")
    # Whether a study's texts are sensitive follows the corpus of its first items.
    if _corpora(stimuli) - _corpora(own):
        raise Refused("The new items must come from the same corpus as the study's own.")
    files = dict(stimuli.assets.values_list("path", "sha256"))
    shown = Asset.objects.filter(explanations__in=study.stimulus_sets).values_list("path", "sha256")
    if changed := [path for path, sha256 in shown if files.get(path, sha256) != sha256]:
        raise Refused(f"The study already shows another file as {listed(changed)}. Rename the new.")


def _corpora(stimuli: ExplanationSet) -> set[int]:
    return set(stimuli.items.exclude(document=None).values_list("document__corpus", flat=True))
