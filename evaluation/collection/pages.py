"""What a participant sees. The researcher's preview shows these same pages.

Templates get plain text, never a study or a stimulus, so they cannot give away a condition.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

from evaluation.collection.clocks import page_ms, shown_stamp
from evaluation.collection.display import ShownTrial
from evaluation.collection.forms import MAX_TEXT, StepForm
from evaluation.collection.markup import TEMPLATES
from evaluation.collection.sittings import Step
from evaluation.design.wording import fill
from evaluation.models import Participation, Study
from hits.link import new_visit
from hits.recruiter import Exit

# Nothing from third parties, and no script that is not one of our files.
CONTENT_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'"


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
        chosen: str = "",
        since: datetime | None = None,
    ) -> HttpResponse:
        """`chosen` is the answer that a feedback page is about, and `since` when they got here."""
        words = self.study.design.words
        counter = words["practice" if step.stage == Participation.Stage.PRACTICE else "progress"]
        context = self._trial(step.trial) if step.trial else {}
        if step.trial and step.page == "feedback":
            context["feedback"] = self._feedback(step.trial, chosen)
        return self._render(
            step.page,
            status=400 if form.errors else 200,
            place=place,
            number=step.number,
            total=step.total,
            progress=fill(counter, number=step.number, total=step.total),
            questions=form.questions(),
            refused=bool(form.errors),
            max_text=MAX_TEXT,
            # What was measured runs on through a refused answer.
            shown=form.data.get("shown") or shown_stamp(since or timezone.now()),
            earlier_ms=page_ms(form.data) or 0,
            signals=form.data.get("signals", ""),
            **context,
        )

    def finished(self, way_out: Exit, *, withdrawn: bool = False) -> HttpResponse:
        heading = self.study.design.words["withdrawn" if withdrawn else "finished"]
        return self._render("finished", heading=heading, exit=way_out)

    def notice(
        self, wording: str, way_out: Exit | None = None, *, status: int = 200
    ) -> HttpResponse:
        text = self.study.design.words[wording]
        return self._render("notice", status=status, text=text, exit=way_out)

    def _consent(self, **context: Any) -> HttpResponse:
        design = self.study.design
        trials = min(design.block_size, self.study.item_count) + design.checks + design.practice
        return self._render("consent", length=fill(design.words["length"], total=trials), **context)

    def _trial(self, trial: ShownTrial) -> dict[str, Any]:
        design = self.study.design
        headings = ["explanation"] if len(trial.explanations) == 1 else ["first", "second"]
        return {
            "introduction": trial.words(design)["introduction"],
            "labels": self.study.labels,
            "label": trial.label,
            "document": trial.document,
            "document_hidden": not design.show_document,
            "highlighted": trial.highlighted,
            "explanations": [
                (design.words[heading], explanation)
                for heading, explanation in zip(headings, trial.explanations, strict=True)
            ],
        }

    def _feedback(self, trial: ShownTrial, chosen: str) -> str:
        words = self.study.design.words
        if not trial.expected:
            return words["no_right_answer"]
        answer = dict(self.study.design.task_type.options(words, self.study.labels))[trial.expected]
        return fill(words["right" if chosen == trial.expected else "wrong"], answer=answer)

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
