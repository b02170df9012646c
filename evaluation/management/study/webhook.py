from typing import Any

from django.conf import settings
from django.urls import reverse

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.connection import connect
from evaluation.studies.recruiting_settings import plan_of
from hits.recruiter import RecruiterError

HELP = "ask its recruiter to tell this site of changes, once for the whole account"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    if not (plan := plan_of(study)).paid:
        raise Refused("This study recruits by link, so there is nobody to hear from.")
    if not settings.PUBLIC_URL.startswith("https://"):
        raise Refused("Set STUDYPLATFORM_PUBLIC_URL to this site's https:// address first.")
    address = settings.PUBLIC_URL + reverse("webhook", args=[plan.recruiter])
    try:
        connect(study, plan.recruiter).subscribe(address)
    except RecruiterError as error:
        raise Refused(str(error)) from None
    command.show({"webhook": address}, f"{plan.label} will send changes to {address}")
