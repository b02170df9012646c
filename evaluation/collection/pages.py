"""What a participant sees. The researcher's preview shows these same pages.

Templates get plain text, never a study or a stimulus, so they cannot give away a condition.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from django.http import HttpResponse
from django.templatetags.static import static
from django.utils import timezone
from jinja2 import PackageLoader
from markupsafe import Markup

from evaluation.collection.clocks import page_ms, shown_stamp
from evaluation.collection.display import ShownTrial
from evaluation.collection.forms import StepForm, verdicts
from evaluation.collection.media import PlacedFile
from evaluation.collection.sittings import Step
from evaluation.design.markup import JINJA
from evaluation.design.wording import fill
from evaluation.models import Participation, Study
from hits.link import new_visit
from hits.money import format_money
from hits.recruiter import Exit

# Nothing from third parties, and no script that is not one of our files.
CONTENT_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'"
SIGNS_SCRIPT = "evaluation/signs.js"
TEMPLATES = JINJA.overlay(loader=PackageLoader(__package__))
TEMPLATES.globals["static"] = cache(static)


@dataclass(frozen=True)
class Pages:
    study: Study
    # Where a preview leads back to. Empty for a real participant.
    preview_exit: str = ""

    def consent(self, open_link: str = "") -> HttpResponse:
        """`open_link` is where the form goes, if only the browser can know a returning visitor."""
        return self._consent(open_link=open_link, visit=new_visit())

    def no_place(self, wording: str, way_out: Exit, open_link: str, *, visit: str) -> HttpResponse:
        """Turns `visit` away. A browser that remembers another visit shows the form instead."""
        refusal = self.study.design.words[wording]
        return self._consent(open_link=open_link, visit=visit, refusal=refusal, exit=way_out)

    def step(
        self,
        step: Step,
        place: int,
        form: StepForm,
        *,
        answered: Sequence[Mapping[str, Any]] = (),
        since: datetime | None = None,
        ahead: Sequence[PlacedFile] = (),
        score: Mapping[str, int] | None = None,
    ) -> HttpResponse:
        """`answered` has the answer to each trial of a feedback page. They got here at `since`."""
        design = self.study.design
        counter = design.words[
            "practice" if step.stage == Participation.Stage.PRACTICE else "progress"
        ]
        groups, is_shared = form.question_groups(), len(step.trials) > 1
        number = f"{step.number}–{step.number + len(groups) - 1}" if is_shared else step.number
        is_judged = step.page == "feedback"
        feedback = list(map(self._feedback, step.trials, answered)) if is_judged else []
        return self._render(
            "trial" if is_shared else step.page,
            status=400 if form.errors else 200,
            place=place,
            assets=[*design.assets, *[SIGNS_SCRIPT] * self.study.records_signs],
            number=step.number,
            total=step.total,
            progress=fill(counter, number=number, total=step.total),
            question_groups=groups,
            # Only a page of several trials has these.
            prefixes=step.prefixes if is_shared else (),
            refused=bool(form.errors),
            trial=step.trial,
            may_skip=bool(step.skips_to),
            trials=step.trials,
            ahead=" ".join(file.address for file in ahead),
            instructions=fill(step.instructions, **(score or {})),
            heading=step.questionnaire and step.questionnaire.title,
            document_hidden=not (design.show_document or design.show),
            feedback=feedback,
            # What was measured runs on through a refused answer.
            shown=form.data.get("shown") or shown_stamp(since or timezone.now()),
            earlier_ms=page_ms(form.data) or 0,
            signals=form.data.get("signals", ""),
        )

    def finished(self, way_out: Exit, *, withdrawn: bool = False, bonus: int = 0) -> HttpResponse:
        design, earned = self.study.design, ""
        if design.bonus and bonus:
            amount = format_money(bonus, design.bonus.currency)
            earned = fill(design.words["bonus_earned"], amount=amount)
        heading = design.words["withdrawn" if withdrawn else "finished"]
        return self._render("finished", heading=heading, earned=earned, exit=way_out)

    def notice(
        self, wording: str, way_out: Exit | None = None, *, status: int = 200
    ) -> HttpResponse:
        text = self.study.design.words[wording]
        return self._render("notice", status=status, text=text, exit=way_out)

    def _consent(self, **context: Any) -> HttpResponse:
        length = fill(self.study.design.words["length"], total=self.study.most_trials)
        context["records_signs"] = self.study.records_signs
        return self._render(
            "consent", length=length, bonus=self.study.design.bonus_terms, **context
        )

    def _feedback(self, trial: ShownTrial, answered: Mapping[str, Any]) -> list[str]:
        """A line for each question that has a right answer, which names it if there are several."""
        words, judged = self.study.design.words, verdicts(self.study, trial, answered)
        lines = []
        for prompt, is_right in judged:
            answer = prompt.question.spoken(prompt, trial.accepted[prompt.field])
            line = fill(words["right" if is_right else "wrong"], answer=answer)
            lines.append(Markup("{} {}").format(prompt.text, line) if len(judged) > 1 else line)
        return lines or ([] if trial.feedback else [words["no_right_answer"]])

    def _render(self, template: str, *, status: int = 200, **context: Any) -> HttpResponse:
        design = self.study.design
        context |= {
            "words": design.words,
            "language": design.language,
            "direction": design.direction,
            "may_leave": design.sensitive,
            "warning": design.content_warning,
            "support": design.support_contacts,
            "simulated": self.study.simulated,
            "preview_exit": self.preview_exit,
        }
        return HttpResponse(
            TEMPLATES.get_template(f"{template}.html").render(context),
            status=status,
            headers={"Content-Security-Policy": CONTENT_POLICY},
        )
