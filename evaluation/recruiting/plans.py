from typing import Any

from evaluation.errors import Refused
from evaluation.models import Study


def export_plan(study: Study) -> dict[str, Any]:
    return {}


def apply_plan(study: Study, plan: dict[str, Any]) -> None:
    if plan:
        raise Refused("Studies recruit by link, which has no settings.")
