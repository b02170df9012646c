"""A study's design as a methods paragraph, in the past tense that a paper needs."""

from analysis._wording import listed
from analysis.doubt import EVEN_SHARE
from analysis.report import worded_scale
from evaluation.design.flags import FLAGS
from evaluation.design.outcomes import CONFIDENCE_FIELD
from evaluation.design.questions.base import Question
from evaluation.design.screens import Part, Phase, Screen, field_of
from evaluation.design.study import Design
from evaluation.models import Study


def design_paragraph(study: Study) -> str:
    design, preset = study.design, study.design.preset
    asked = (design.show and preset.asked_on_own_screen) or preset.asked
    is_sure = any(CONFIDENCE_FIELD in screen.questions for screen in design.screens)
    order = "a fixed" if design.in_order else "random"
    longest = min(design.block_size, study.item_count)
    sentences = [
        _size(study),
        f"Raters {asked}{', and rated their confidence from 1 to 5' * is_sure}.",
        *_what_was_shown(design),
        f"A block had up to {longest} trials in {order} order, and no item twice"
        f"{' in a phase' * bool(design.phases)}.",
        _how_conditions_were_dealt(study),
    ]
    sentences += [f"A screen had up to {design.sides} outputs."] * design.ranks
    sentences += [
        f"The factor {factor.name} ({', '.join(factor.in_order_of(design.conditions))}) varied "
        f"{'between' if factor.between or design.between else 'within'} raters."
        for factor in design.factors
    ]
    if design.bonus:
        sentences.append(f"Raters were told: “{design.bonus_terms}”")
    if preset.takes_foils:
        sentences.append(
            f"A false topic was shown on {design.foil_share:.0%} of trials."
            if design.foil_share
            else "The topic was never a foil, so a rater who always said Yes scored perfectly."
        )
    sentences += ["They could declare a tie."] * design.ties + _what_was_asked(design)
    if design.phases:
        sentences.append(
            f"The phases were: {'; '.join(map(_phase, design.phases, design.screens))}."
        )
    extras = {
        "practice trial": design.practice,
        "comprehension question": len(design.comprehension),
        "attention check": design.checks,
    }
    if given := [_counted(count, name) for name, count in extras.items() if count]:
        sentences.append(f"Each sitting also had {', '.join(given)}; these are not analysed.")
    if rules := exclusion_rules(design):
        sentences.append(f"Rules fixed at launch excluded anyone who: {'; '.join(rules).lower()}.")
    return " ".join(sentences)


def _size(study: Study) -> str:
    design = study.design
    compared = (
        f"{len(design.conditions)} conditions were compared on "
        f"{'up to ' * design.stops_early}{study.item_count:,} items"
        f"{' drawn at random from the stimuli' * bool(design.sample_items)}"
    )
    if design.answer_budget:
        return f"{compared}, with {design.answer_budget:,} answers planned in {design.waves} waves."
    each = f"each of {study.cell_count:,} combinations of an item and a" if study.layout else ""
    raters = _counted(design.raters, "rater")
    return f"{compared}, with {raters} planned for {each or 'each item and'} {design.preset.unit}."


def _how_conditions_were_dealt(study: Study) -> str:
    design = study.design
    if design.answer_budget:
        return (
            f"The first wave, and {EVEN_SHARE:.0%} of each later one, were spread evenly over all "
            "pairs. The rest were shared out to minimise the expected number of pairs in the wrong "
            "order, under a Bradley-Terry model of the choices so far. Conditions were never named."
        )
    if design.between:
        return f"Each block held one {design.preset.unit}."
    if study.layout:
        return "Conditions were spread over the blocks as the items allowed, and never named."
    if any(factor.between for factor in design.factors):
        return "A block's own conditions were balanced within it, and never named."
    return "Conditions were balanced within each block, and never named."


def _what_was_shown(design: Design) -> list[str]:
    if design.phases:  # Each says what it showed.
        shown = []
    elif design.show:
        shown = [f"Each trial showed {_headings(design.show)}."]
    else:
        shown = [f"The document was {'shown' if design.show_document else 'hidden'}."]
    parts = [part for screen in design.screens for part in screen.parts]
    if heard := [part for part in parts if part.full_listen]:
        shown.append(f"The browser required a full listen to {_headings(heard)}.")
    return shown + [
        f"Under {condition}, raters did not see {_headings(hidden)}."
        for condition in design.conditions
        if (hidden := [part for part in parts if part.column in design.hide.get(condition, ())])
    ]


def _headings(parts: list[Part]) -> str:
    return listed(list(dict.fromkeys(f"“{part.heading}”" for part in parts)), limit=20)


def _what_was_asked(design: Design) -> list[str]:
    lists = [phase.questions or design.questions for phase in design.all_phases if phase.asks]
    also = " also" * bool(design.preset.field)
    return [
        f"Raters were{also} asked “{question.text}”, "
        f"{_scale(question, field)}"
        f"{', or could decline to say' * getattr(question, 'cannot_say', False)}."
        + " A trial began with any marks that the stimuli gave it, which raters could change."
        * bool(question.initial_column)
        for field, question in {field_of(q): q for each in lists for q in each}.items()
    ]


def _scale(question: Question, field: str) -> str:
    worded = worded_scale(question.outcomes(field)[0])
    if question.per_output and worded:
        return f"{question.answer_format} ({worded})"
    return worded or question.answer_format


def _phase(phase: Phase, screen: Screen) -> str:
    column = phase.page_column
    facts = [
        f"{_counted(phase.trials, 'item')}, not analysed" if phase.items else "the block's items",
        *["each straight after its trial in the phase before"] * phase.follows,
        f"showing {_headings(screen.parts) if screen.parts else 'nothing'}",
        *[f"asking “{question.text}”" for question in phase.questions],
        *["only to be read"] * (not phase.asks),
        *["with feedback"] * phase.feedback,
        *["which could be skipped"] * phase.may_skip,
        *["repeated until right"] * phase.until_right,
        *[f"one page for each {column}" if column else f"up to {phase.per_page} on a page"]
        * phase.shares_pages,
    ]
    return f"{phase.name} ({', '.join(facts)})"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def exclusion_rules(design: Design) -> list[str]:
    limits = {"speeding": f" (a median below {design.min_seconds:g} s)"}
    return [FLAGS[flag] + limits.get(flag, "") for flag in design.exclude_when]
