from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluation.admin.access import require_spending
from evaluation.admin.pages import action, actor_of, back, fetch, reload_the_page, route
from evaluation.jobs.queue import cancel_job, retry_job
from evaluation.models import Job


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    """Polled by the job's card, which has the whole page reload when the job ends."""
    job = fetch(request, Job, pk)
    if not job.unfinished:
        return reload_the_page()
    return render(request, "researcher/parts/job_progress.html", {"job": job})


@action
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    cancel_job(job=fetch(request, Job, pk), actor=actor_of(request))
    return back(request)


@action
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    job = fetch(request, Job, pk)
    if job.kind == "judge":
        require_spending(request, job.project)
    retry_job(job=job, actor=actor_of(request))
    return back(request)


routes = [
    route("jobs/<int:pk>/", progress, "job"),
    route("jobs/<int:pk>/cancel/", cancel, "job-cancel"),
    route("jobs/<int:pk>/retry/", retry, "job-retry"),
]
