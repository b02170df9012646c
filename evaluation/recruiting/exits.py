from dataclasses import dataclass, field

from evaluation.models import Participation, Study


@dataclass(frozen=True)
class Exit:
    """How someone leaves: a code to copy, a link to `url`, or a form that posts `fields` to it."""

    code: str = ""
    url: str = ""
    fields: dict[str, str] = field(default_factory=dict)


def exit_for(study: Study, participation: Participation | None, outcome: str) -> Exit:
    """`outcome` is finished, declined or screened_out."""
    return Exit(participation.completion_code if participation and outcome == "finished" else "")
