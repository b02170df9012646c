"""What the database knows of how a study ran: its people, their pay, and its deviations."""

from analysis.report import Record
from analysis.report.waves import how_it_ended
from evaluation.models import Participation, Study
from evaluation.recruiting.accounts import median_seconds, money_summary
from evaluation.reports.amendments import error_after_extensions, extension_sentence
from evaluation.reports.deviations import deviations, moment
from evaluation.reports.looks import counted_at_look, is_collecting
from evaluation.reports.methods import design_paragraph
from evaluation.reports.plans import plan_facts, study_plan
from evaluation.studies.progress import study_progress

State = Participation.State
_ENDS = {
    State.WORKING: "Still working",
    State.SCREENED_OUT: "Failed the comprehension check",
    State.ABANDONED: "Left before the end",
    State.RETURNED: "Returned the study",
    State.WITHDRAWN: "Withdrew before the end",
    State.EXCLUDED: "Finished, and excluded",
    State.SURPLUS: "Finished after their block was given away",
    State.ERASED: "Erased",
}


def study_record(study: Study) -> Record:
    people = study_progress(study).people
    started = sum(people.values())
    counted = counted_at_look(study).count() if is_collecting(study) else people[State.COMPLETED]
    unseen = people[State.COMPLETED] - counted
    money = money_summary(study)
    seconds = None if study.simulated else median_seconds(study)
    pay = [] if seconds is None else [("Median sitting", f"{seconds / 60:.1f} minutes")]
    pay += money.facts if money else [("Pay per hour", "Not recorded: recruited by link")]
    methods = [
        *["The raters were simulated."] * study.simulated,
        design_paragraph(study),
        *([how_it_ended(waves)] if (waves := study_plan(study).waves) else []),
        *map(extension_sentence, study.amendments.all()),
        f"Of {started:,} sitting{'s' * (started != 1)} begun, {counted:,} counted.",
        *([money.sentence] if money else []),
    ]
    return Record(
        title=study.name,
        notes=caveats(study),
        methods=" ".join(methods),
        plan=plan_facts(study),
        deviations=deviations(study),
        flow=[
            ("Consented and started", started),
            *((label, people[state]) for state, label in _ENDS.items() if people[state]),
            *[("Finished after the look", unseen)] * (unseen > 0),
            ("Finished, and counted", counted),
        ],
        pay=pay,
        faithfulness={
            condition.name: measures
            for condition in study.conditions.all()
            if (measures := _measures(condition.faithfulness or {}))
        },
    )


def caveats(study: Study) -> list[str]:
    notes = list(study.explanations.notes)
    if study.simulated and study.design.show:
        notes.append(
            "Simulated raters do not read these stimuli. An effect is planted in their answers, "
            "which favour every condition over the baseline."
        )
    notes += filter(None, [error_after_extensions(study)])
    progress = study_progress(study)
    if is_collecting(study) and (look := study.looks.last()):
        notes.append(
            "The study is still collecting. These are the answers of those who had finished by "
            f"the look on {moment(look.created_at)}."
        )
    elif not progress.filled:
        notes.append(
            f"The study is not full: {progress.counted_answers:,} of {progress.planned_answers:,} "
            "answers are counted."
        )
    visits = study.participations.filter(
        state=State.COMPLETED, participant__identified=False
    ).count()
    if visits:
        notes.append(
            f"Raters who came by an open link without an id: {visits:,}. Such a link identifies "
            "a visit, not a person, so one person may have taken part more than once."
        )
    return notes


def _measures(faithfulness: dict[str, object]) -> dict[str, float]:
    return {
        name.replace("_", " ").capitalize(): value
        for name, value in faithfulness.items()
        if isinstance(value, float)
    }
