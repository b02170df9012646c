"""What every researcher's page shares."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from evaluation.admin.access import EDITORS, Forbidden, fetch, may, require_spending, visible
from evaluation.core.audit import audit_download
from evaluation.errors import USER_ERRORS, AlreadyDone

__all__ = ["fetch", "require_spending", "visible"]

View = Callable[..., Any]


def route(address: str, view: View, name: str) -> URLPattern:
    """A page for signed-in researchers."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> Any:
        try:
            return view(request, **arguments)
        except Forbidden as refusal:
            response = page(request, "forbidden", "Not allowed", reason=refusal)
            response.status_code = 403
            return response

    return path(address, admin.site.admin_view(guarded), name=name)


def page(request: HttpRequest, template: str, title: object, **context: Any) -> HttpResponse:
    project = request.META.get("project")
    read_only = project is not None and not may(request, project, role__in=EDITORS)
    context |= admin.site.each_context(request) | {"title": title, "read_only": read_only}
    return render(request, f"researcher/{template}.html", context)


def reload_the_page() -> HttpResponse:
    """The reply to a part that refreshes itself (refresh.js), when more than it has changed."""
    return HttpResponse(status=HTTPStatus.RESET_CONTENT)


def attachment(parts: Iterable[str | bytes], filename: str, kind: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, filename)
    return StreamingHttpResponse(parts, kind, headers={"Content-Disposition": disposition})


def logged_download(
    request: HttpRequest, record: Model, parts: Iterable[str | bytes], filename: str, kind: str
) -> StreamingHttpResponse:
    """An attachment that holds a project's data, which the project's audit log lists."""
    audit_download(actor_of(request), filename, record)
    return attachment(parts, filename, kind)


def actor_of(request: HttpRequest) -> str:
    return request.user.get_username()


def paged(request: HttpRequest, records: QuerySet, size: int = 50) -> Any:
    return Paginator(records, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, which keeps what was typed."""
    try:
        yield
    except (Forbidden, AlreadyDone):
        raise
    except USER_ERRORS as error:
        form.add_error(None, str(error))


def explains_refusals(view: View) -> View:
    """Go back to the page that asked, and show a service's refusal there."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> Any:
        try:
            return view(request, **arguments)
        except Forbidden:
            raise
        except USER_ERRORS as error:
            messages.error(request, str(error))
            return back(request)

    return guarded


def action(view: View) -> View:
    return require_POST(explains_refusals(view))


def back(request: HttpRequest) -> HttpResponse:
    source = request.headers.get("Referer", "")
    ours = url_has_allowed_host_and_scheme(source, allowed_hosts={request.get_host()})
    return redirect(source if ours and source != request.build_absolute_uri() else "home")
