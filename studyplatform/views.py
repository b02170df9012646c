from django.contrib import messages
from django.core.cache import cache
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from sesame.views import LoginView

from evaluation.tasks import SWEPT


def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("no database", content_type="text/plain", status=503)
    headers = {"X-Sweeping": "yes"} if cache.get(SWEPT) else {}
    return HttpResponse("ok", content_type="text/plain", headers=headers)


class SignIn(LoginView):
    def login_failed(self) -> HttpResponse:
        messages.error(
            self.request,
            "That link has expired. Run `studyplatform signin` for a new one, or use a password.",
        )
        return redirect("admin:login")
