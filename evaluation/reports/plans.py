"""A study's design as an analysis plan, as a preregistration, and as a methods paragraph."""

from analysis.plan import Outcome, Plan
from analysis.presets import CONFIDENCE, task_outcomes, task_plan
from analysis.report import worded_scale
from analysis.report.contents import analysis_paragraph
from analysis.report.formats import markdown_escape
from evaluation.design.study import FLAGS, Design, Question
from evaluation.models import Study

_ASKED = {
    "verification": "said whether a topic fitted an explanation",
    "simulation": "chose, from an explanation, the label that the model had given",
    "decision": "labelled a document with a model's advice and its explanation",
    "preference": "chose the better of two explanations, whose sides were counterbalanced",
}


def study_plan(study: Study, *, all_pairs: bool = False) -> Plan:
    design = study.design
    titles = dict(study.conditions.values_list("name", "title"))
    confidence = _ends(design.words["least_confident"], design.words["most_confident"], 5)
    outcomes = [
        each.model_copy(update={"labels": confidence}) if each == CONFIDENCE else each
        for each in task_outcomes(design.task)
    ]
    outcomes += [_rating(question) for question in design.questions if question.kind == "rating"]
    return task_plan(
        design.task,
        conditions={name: titles[name] for name in design.conditions},
        baseline=study.baseline.name,
        outcomes=sorted(outcomes, key=lambda outcome: outcome.name != design.main_outcome),
        raters=design.raters,
        equivalence_margin=design.equivalence_margin,
        all_pairs=all_pairs,
        simulated=study.simulated,
    )


def plan_facts(study: Study) -> list[tuple[str, str]]:
    design, plan = study.design, study_plan(study)
    margin = design.equivalence_margin
    facts = [
        ("Task", design.task_type.title),
        ("Main outcome", plan.outcomes[0].title),
        ("Other outcomes", ", ".join(outcome.title for outcome in plan.outcomes[1:])),
        ("Conditions", ", ".join(plan.conditions.values())),
        ("Baseline", plan.conditions[plan.baseline]),
        ("Sample", f"{study.planned_answers:,} answers in {study.planned_blocks:,} blocks"),
        ("Stopping rule", "When every block has one finished, included rater"),
        ("Exclusion rules", "; ".join(_rules(design)) or "None"),
        ("Equivalence margin", f"±{margin:g}" if margin else "None"),
        ("Seed", str(design.seed)),
    ]
    if study.is_draft:
        return facts
    launched = f"{study.launched_at:%Y-%m-%d %H:%M %Z}"
    return [*facts, ("Launched", launched), ("SHA-256 of design.json", study.frozen_hash)]


def design_paragraph(study: Study) -> str:
    """In the past tense, which a methods section needs."""
    design = study.design
    unit = "pair of conditions" if design.task == "preference" else "condition"
    sentences = [
        f"{len(design.conditions)} conditions were compared on {study.item_count:,} items, with "
        f"{design.raters} rater{'s' * (design.raters > 1)} planned for each item and {unit}.",
        f"Raters {_ASKED[design.task]}, and rated their confidence from 1 to 5.",
        f"The document was {'shown' if design.show_document else 'hidden'}.",
        f"A block had up to {design.block_size} trials in random order, and no item twice.",
        f"Each block held one {unit}."
        if design.between
        else "Conditions were balanced within each block, and never named.",
    ]
    if design.task == "verification":
        sentences.append(
            f"A false topic was shown on {design.foil_share:.0%} of trials."
            if design.foil_share
            else "The topic was never a foil, so a rater who always said Yes scored perfectly."
        )
    sentences += [
        f"Raters were also asked “{question.text}”, "
        f"{worded_scale(_rating(question)) or f'from 1 to {question.points}'}."
        for question in design.questions
        if question.kind == "rating"
    ]
    extras = {
        "practice trial": design.practice,
        "comprehension question": len(design.comprehension),
        "attention check": design.checks,
    }
    if given := [f"{n} {name}{'s' * (n > 1)}" for name, n in extras.items() if n]:
        sentences.append(f"Each sitting also had {', '.join(given)}; these are not analysed.")
    if rules := _rules(design):
        sentences.append(f"Rules fixed at launch excluded anyone who: {'; '.join(rules).lower()}.")
    return " ".join(sentences)


def preregistration(study: Study) -> str:
    """Markdown. It holds no outcome, so it needs no look."""
    if study.is_draft:
        status = "This is a draft, and can still change. Export it again at launch for its hash."
    else:
        status = "This plan was frozen at launch, before any answer was given."
    plan = study_plan(study)
    parts = [
        f"# Preregistration: {markdown_escape(study.name)}",
        *["This is a rehearsal, with simulated raters."] * study.simulated,
        status,
        "## Question",
        markdown_escape(
            f"Does any condition differ from {plan.conditions[plan.baseline]} in the main "
            f"outcome, {plan.outcomes[0].title}? The other outcomes are secondary, and "
            "breakdowns by topic and probability band are exploratory."
        ),
        "## Plan",
        "\n".join(f"- **{name}:** {markdown_escape(text)}" for name, text in plan_facts(study)),
        "## Procedure, as it will be reported",
        markdown_escape(design_paragraph(study)),
        "## Analysis",
        markdown_escape(analysis_paragraph(plan)),
        "## Deviations",
        "Excluded people are paid and replaced, and results are given with and without them. The "
        "report lists every exclusion outside the rules, every look at the outcomes before the "
        "end, and any early close.",
    ]
    return "\n\n".join(parts) + "\n"


def _rating(question: Question) -> Outcome:
    return Outcome(
        name=f"q_{question.name}",
        title=f"Rating: {question.name}",
        low=1,
        high=question.points,
        labels=_ends(question.low, question.high, question.points),
        meaning=f"Raters were asked: “{question.text}”",
    )


def _ends(low: str, high: str, points: int) -> dict[float, str]:
    """The words at a scale's ends, without a number that they repeat, as in "1 = Poor"."""
    ends = {1: low, points: high}
    return {point: text.removeprefix(f"{point} = ") for point, text in ends.items() if text}


def _rules(design: Design) -> list[str]:
    limits = {"speeding": f" (a median below {design.min_seconds:g} s)"}
    return [FLAGS[flag] + limits.get(flag, "") for flag in design.exclude_when]
