"""Asking a recruiter to notify this site of changes."""

from django.conf import settings
from django.urls import reverse

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.recruiting.connection import connect
from evaluation.studies.recruiting_settings import recruiting_of
from hits.recruiter import RecruiterError


def subscribe(*, study: Study, actor: Actor = COMMAND) -> str:
    """Subscribe the whole account of the study's recruiter. Returns the address that it calls."""
    if not (recruiting := recruiting_of(study)).paid:
        raise Refused("This study recruits by link, so there is nobody to hear from.")
    if not settings.PUBLIC_URL.startswith("https://"):
        raise Refused("Set STUDYPLATFORM_PUBLIC_URL to this site's https:// address first.")
    address = settings.PUBLIC_URL + reverse("webhook", args=[recruiting.recruiter])
    try:
        connect(study, recruiting.recruiter).subscribe(address)
    except RecruiterError as error:
        raise Refused(str(error)) from None
    audit(actor, "Subscribed to the recruiter's notifications.", study, recruiting.label)
    return address
