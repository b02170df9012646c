"""What a participant sees. The researcher's preview shows these same pages.

Templates get plain text, never a study or a stimulus, so they cannot give away a condition.
"""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string

from evaluation.models import Study
from evaluation.models.explanations import stimulus_text
from evaluation.participants.forms import VerificationForm, page_ms, shown_stamp
from evaluation.studies.wording import fill
from hits.link import new_visit


@dataclass(frozen=True)
class Pages:
    study: Study
    # Where a preview leads back to. Empty for a real participant.
    preview_exit: str = ""

    def consent(self) -> HttpResponse:
        length = fill(self.study.wording["length"], total=self.study.block_size)
        return self._render("consent", length=length, visit=new_visit())

    def trial(
        self,
        *,
        form: VerificationForm,
        position: int,
        total: int,
        label: str,
        content: dict,
    ) -> HttpResponse:
        wording = self.study.wording
        return self._render(
            "trial",
            status=400 if form.is_bound else 200,
            form=form,
            position=position,
            total=total,
            progress=fill(wording["progress"], number=position, total=total),
            descriptor=stimulus_text(content),
            topic=label,
            question=wording["question"].split("{topic}"),
            # Both clocks run on through a refused answer.
            shown=form.data.get("shown") or shown_stamp(),
            earlier_ms=page_ms(form.data),
        )

    def finished(self, code: str) -> HttpResponse:
        return self._render("finished", code=code)

    def notice(self, wording: str, *, status: int = 200) -> HttpResponse:
        return self._render("notice", status=status, text=self.study.wording[wording])

    def _render(self, template: str, *, status: int = 200, **context: Any) -> HttpResponse:
        context |= {
            "wording": self.study.wording,
            "simulated": self.study.simulated,
            "preview_exit": self.preview_exit,
        }
        return HttpResponse(
            render_to_string(f"participant/{template}.html", context), status=status
        )
