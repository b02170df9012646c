from django.contrib import messages
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from sesame.views import LoginView


def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("no database", content_type="text/plain", status=503)
    return HttpResponse("ok", content_type="text/plain")


class SignIn(LoginView):
    def login_failed(self) -> HttpResponse:
        messages.error(
            self.request,
            "That link has expired. Run `studyplatform signin` for a new one, or use a password.",
        )
        return redirect("admin:login")
