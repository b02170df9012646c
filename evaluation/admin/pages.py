"""What every researcher's page shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from evaluation.errors import USER_ERRORS

ModelT = TypeVar("ModelT", bound=Model)
View = Callable[..., Any]


def visible(request: HttpRequest, model: type[ModelT]) -> QuerySet[ModelT]:
    """Every page finds its records through here."""
    return model._default_manager.all()


def fetch(request: HttpRequest, model: type[ModelT], pk: int) -> ModelT:
    return get_object_or_404(visible(request, model), pk=pk)


def page(request: HttpRequest, template: str, title: object, **context: Any) -> HttpResponse:
    context |= admin.site.each_context(request) | {"title": title}
    return render(request, f"researcher/{template}.html", context)


def paged(request: HttpRequest, records: QuerySet, size: int = 50) -> Any:
    return Paginator(records, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, which keeps what was typed."""
    try:
        yield
    except USER_ERRORS as error:
        form.add_error(None, str(error))


def explains_refusals(view: View) -> View:
    """Go back to the page that asked, and show a service's refusal there."""

    @wraps(view)
    def guarded(request: HttpRequest, **route: Any) -> Any:
        try:
            return view(request, **route)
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
