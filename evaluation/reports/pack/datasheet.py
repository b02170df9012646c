"""The Human Evaluation Datasheet's sections on the whole study. The wording is our own."""

from collections.abc import Iterator

from analysis.findings import Findings
from analysis.report.document import Block, Entry, Heading
from analysis.report.summary import counted
from evaluation.design.flags import FLAGS, RULE_FLAGS
from evaluation.models import Participation, Study
from evaluation.models.reports import StudyEvent
from evaluation.reports.methods import design_paragraph, exclusion_rules
from evaluation.reports.pack.checklist import ETHICS_GAP, PAY_GAP
from evaluation.reports.pack.people import People

_SCREENS = "See “Instructions and screens”."


def design_entries(study: Study, findings: Findings, people: People) -> Iterator[Block]:
    yield Heading("HEDS 1: Reference and resources")
    yield Entry("1.1.1", "Where is the paper?")
    yield Entry("1.1.2", "Which of its experiments is this?", f"The study “{study.name}”.")
    yield Entry(
        "1.2",
        "Where are the experiment's resources?",
        "A replication archive holds the answers, the frozen design and an R script.",
        "Say where you published it.",
    )
    yield Entry("1.3.1.1–3", "Who completed this sheet: name, affiliation and email?")
    yield Entry("1.3.2.1–3", "Who is the contact author: name, affiliation and email?")
    yield Heading("HEDS 2: The systems")
    names = ", ".join(findings.plan.conditions.values())
    yield Entry("2.1", "What kind of input do the systems take?")
    yield Entry("2.2", "What kind of output do they give?")
    yield Entry("2.3", "What task do they do?", f"They are: {names}.", "Name their task.")
    yield Entry("2.4", "In which languages is the input?")
    yield Entry(
        "2.5",
        "In which languages is the output?",
        f"The raters' pages had the language code “{study.design.language}”.",
        "Say whether the outputs had the same language.",
    )
    yield Heading("HEDS 3: Sample, evaluators and design")
    yield from _sample(study, findings)
    yield from _evaluators(study, findings, people)
    yield from _procedure(study, people)


def ethics_entries(study: Study) -> Iterator[Block]:
    design = study.design
    yield Heading("HEDS 5: Ethics")
    gap = "" if design.ethics_approval else ETHICS_GAP
    yield Entry("5.1", "Which ethics committee approved it?", design.ethics_approval, gap)
    yield Entry(
        "5.2",
        "Does it involve personal data, as the GDPR defines it?",
        "Answers are stored and exported under pseudonyms. Any id that a rater came with is kept "
        "apart from the exports.",
        "Say whether the stimuli or the questionnaire hold personal data.",
    )
    yield Entry(
        "5.3",
        "Does it involve the GDPR's special categories, such as health?",
        "The study's texts are marked as sensitive." * study.sensitive,
        "Check the stimuli and the questionnaire.",
    )
    yield Entry("5.4", "Was any impact assessment made?")


def _sample(study: Study, findings: Findings) -> Iterator[Entry]:
    yield Entry(
        "3.1.1",
        "How many outputs of each system were judged?",
        f"{counted(findings.items, 'item')} had answers that count, of {study.item_count:,} "
        f"planned{', before an extension' * bool(study.added_sizes)}."
        + " Not every item was shown under every condition."
        * (study.cell_count < study.item_count * len(study.arms))
        + " Pairs were shown more often where their order was in doubt."
        * bool(study.design.answer_budget),
    )
    question = "How were they chosen?"
    if study.explanations.items.exclude(band="").exists():
        differing = " Items on which the conditions differ came first."
        yield Entry(
            "3.1.2",
            question,
            "Automatically and at random, stratified by the model's probability."
            + differing * bool(study.explanations.recipe.get("differing_first")),
        )
    else:
        yield Entry("3.1.2", question, gap="Say how you drew the items for this study.")
    unrecorded = "A power analysis is not stored with a study."
    yield Entry("3.1.3.1", "What power analysis set the sample's size?", gap=unrecorded)
    yield Entry("3.1.3.2", "What power does the sample have?")
    yield Entry("3.1.3.3", "Where is the code of that analysis?")


def _evaluators(study: Study, findings: Findings, people: People) -> Iterator[Entry]:
    design = study.design
    visits = study.participations.filter(
        state=Participation.State.COMPLETED, participant__identified=False
    )
    yield Entry(
        "3.2.1",
        "How many evaluators were there?",
        f"{findings.raters:,}, who gave {counted(findings.answers, 'answer')}."
        + " Some came by an open link, which tells visits apart and not people." * visits.exists(),
    )
    yield Entry("3.2.2.1", "Were they experts in the domain?")
    paid = people.pay and f"Yes, in money. {people.pay}"
    yield Entry("3.2.2.2", "Were they paid?", paid, "" if paid else PAY_GAP)
    yield Entry("3.2.2.3", "Did the authors know any of them?")
    yield Entry("3.2.2.4", "Were any of the researchers among them?")
    yield Entry(
        "3.2.3",
        "How were they recruited?",
        f"{people.recruitment} {people.audience}".strip(),
        "" if people.money else "Say who was given the link, and how.",
    )
    training = [
        "Written instructions",
        *[f"{counted(design.practice, 'practice trial')}, with feedback"] * bool(design.practice),
        *(f"a phase of {counted(p.trials, 'example')}" for p in design.phases if p.items),
        *[counted(len(design.comprehension), "comprehension question")]
        * bool(design.comprehension),
    ]
    yield Entry("3.2.4", "What training or practice did they get?", f"{'; '.join(training)}.")
    yield Entry(
        "3.2.5",
        "What else is known about them?",
        people.where_described,
    )


def _procedure(study: Study, people: People) -> Iterator[Entry]:
    design = study.design
    yield Entry(
        "3.3.1",
        "Was the design preregistered?",
        f"The design and its analysis were frozen on {study.launched_at:%Y-%m-%d}, before any "
        f"answer, with the SHA-256 hash {study.frozen_hash}.",
        "If you registered it, say where.",
    )
    yield Entry("3.3.2", "How were answers collected?", "On web pages, served by studyplatform.")
    yield from _quality(study)
    yield Entry("3.3.4.1", "Where can the interface be seen?", _SCREENS)
    yield Entry("3.3.4.2", "What were evaluators shown?", design_paragraph(study))
    yield Entry(
        "3.3.5",
        "How free were they in when and how fast they worked?",
        "They chose when to start, and no trial had a time limit. After "
        f"{counted(design.lease_minutes, 'minute')} without an answer, a place could go to someone "
        "else." + " The listing also limited the time for the whole sitting." * bool(people.money),
    )
    offers = {
        "Every page gave contacts for support.": design.support_contacts,
        "The questionnaire at the end had room for free text.": any(
            question.kind == "text" for question in design.questionnaire
        ),
    }
    yield Entry(
        "3.3.6",
        "Could they ask questions, or give feedback?",
        " ".join(text for text, is_so in offers.items() if is_so),
        "Add any way that the instructions or the recruiter offered.",
    )
    place = "Where, and under what conditions, did they work?"
    varied = "How did those conditions vary between them?"
    if people.money:
        yield Entry("3.3.7", place, "At a place of their own choosing.")
        yield Entry("3.3.8", varied, "Device, browser, surroundings and time were not controlled.")
    else:
        yield Entry("3.3.7", place, "In a web browser.", "Say whether that was in a lab.")
        yield Entry("3.3.8", varied)


def _quality(study: Study) -> Iterator[Entry]:
    design, rules = study.design, exclusion_rules(study.design)
    excluded = study.participations.filter(state=Participation.State.EXCLUDED)
    by_rule = excluded.filter(excluded_by_rule=True).count()
    by_hand = excluded.count() - by_rule
    # An erased sitting no longer says that it was excluded.
    ever_by_hand = study.events.filter(kind=StudyEvent.Kind.EXCLUDED).exists()
    erased = study.participations.filter(state=Participation.State.ERASED).count()
    kinds = {
        "Automatic checks": True,
        "checks by hand": ever_by_hand,
        "exclusion of evaluators who failed": rules or ever_by_hand or design.comprehension,
    }
    chosen = "; ".join(kind for kind, is_used in kinds.items() if is_used)
    yield Entry("3.3.3.1", "Which kinds of quality assurance were used?", f"{chosen}.")
    watched = FLAGS if study.records_signs else RULE_FLAGS
    flags = [text for flag, text in watched.items() if flag != "failed_checks" or design.checks]
    methods = [
        *["Anyone who failed the comprehension check twice could not go on."]
        * bool(design.comprehension),
        *[f"Each sitting had {counted(design.checks, 'attention check')}."] * bool(design.checks),
        f"A rater was flagged who: {'; '.join(flags).lower()}.",
        f"Rules fixed at launch excluded anyone who: {'; '.join(rules).lower()}."
        if rules
        else "No flag excluded anyone by rule.",
        f"Excluded by rule: {by_rule:,}. Excluded by a researcher: {by_hand:,}.",
        *[f"These counts leave out the erased sittings: {erased:,}."] * bool(erased),
    ]
    yield Entry("3.3.3.2", "How was each done?", " ".join(methods))
