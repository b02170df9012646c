"""Living behind a proxy that speaks HTTPS."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def assume_https(respond: Handler) -> Handler:
    """Middleware. A proxy that does not name the scheme must not cause endless redirects."""

    def assuming(request: HttpRequest) -> HttpResponse:
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return respond(request)

    return assuming if settings.SECURE_SSL_REDIRECT else respond
