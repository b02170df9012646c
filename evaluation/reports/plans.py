"""A study's design as an analysis plan, and as a preregistration."""

from itertools import accumulate

from analysis.export import markdown_escape
from analysis.plan import AnalysisPlan, Waves
from analysis.report.methods import analysis_paragraph
from analysis.report.waves import rule_in_words
from analysis.stimuli import REAL
from evaluation.models import Item, Study
from evaluation.reports.methods import design_paragraph, exclusion_rules
from evaluation.studies.paging import page_groups
from evaluation.studies.progress import study_progress


def study_plan(study: Study, *, all_pairs: bool = False) -> AnalysisPlan:
    design = study.design
    titles = dict(study.conditions.values_list("name", "title"))
    # The further analyses of a study would pool the answers of different phases.
    one_phase = len(design.analysed_phases) == 1
    return AnalysisPlan(
        conditions={name: titles[name] for name in design.conditions},
        baseline=study.baseline.name,
        outcomes=design.outcomes,
        family=design.family,
        factors={factor.name: factor.in_order_of(design.conditions) for factor in design.factors},
        raters=design.raters,
        equivalence_margin=design.equivalence_margin,
        all_pairs=all_pairs,
        simulated=study.simulated,
        from_study=one_phase,
        paper_table=design.gives_paper_table,
        waves=_waves(study) if design.stops_early else None,
        item_groups=_item_groups(study) if design.page_column else {},
    )


def _item_groups(study: Study) -> dict[str, str]:
    """A group goes by its first item's key, since the column's own text may be sensitive."""
    items = Item.objects.filter(explanations__in=study.stimulus_sets, role=REAL).order_by("pk")
    groups = page_groups(items.only("key", "role", "columns"), study.design.page_column)
    return {item.key: group[0].key for group in groups if len(group) > 1 for item in group}


def _waves(study: Study) -> Waves | None:
    """None for a draft with too few items to fill them."""
    if not all(sizes := [portion.answers for portion in study.planned_portions]):
        return None
    return Waves(
        fractions=[answers / sum(sizes) for answers in accumulate(sizes)],
        futility=study.design.futility,
        decisions=[end.decision for end in study.wave_ends.all() if end.decision],
        reached=study_progress(study).counted_answers / sum(sizes),
    )


def plan_facts(study: Study) -> list[tuple[str, str]]:
    design, plan = study.design, study_plan(study)
    margin = design.equivalence_margin
    sample = f"{study.planned_answers:,} answers in {study.planned_blocks:,} blocks"
    of_waves = " of every wave" * bool(design.answer_budget)
    when_full = f"When every block{of_waves} has one finished, included rater"
    facts = [
        ("Task", design.preset.title),
        ("Main outcome", plan.outcomes[0].title),
        ("Other outcomes", ", ".join(outcome.title for outcome in plan.outcomes[1:])),
        ("Conditions", ", ".join(plan.conditions.values())),
        ("Baseline", plan.conditions[plan.baseline]),
        ("Sample", f"At most {sample}" if plan.waves else sample),
        ("Stopping rule", rule_in_words(plan) if plan.waves else when_full),
        ("Exclusion rules", "; ".join(exclusion_rules(design)) or "None"),
        ("Equivalence margin", f"±{margin:g}" if margin else "None"),
        ("Seed", str(design.seed)),
    ]
    if study.is_draft:
        return facts
    launched = f"{study.launched_at:%Y-%m-%d %H:%M %Z}"
    return [*facts, ("Launched", launched), ("SHA-256 of design.json", study.frozen_hash)]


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
            f"outcome, {plan.outcomes[0].title}? The other outcomes are secondary"
            + (", and breakdowns by label or probability exploratory." if study.labels else ".")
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
        "end, any extension and any early close."
        + (
            " A wave ends when each of its blocks has one finished, included rater. A decision "
            "stands if someone is excluded later, and a close by hand counts as the last look."
        )
        * bool(plan.waves),
    ]
    return "\n\n".join(parts) + "\n"
