"""The first researcher's account, and links that sign someone in."""

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from sesame.utils import get_query_string

from studyplatform.home import stored_secret

PASSWORD_FILE = "admin-password"


@transaction.atomic
def first_administrator() -> User:
    """Created with a generated password, which is left in the home folder."""
    return User.objects.filter(is_superuser=True).order_by(
        "pk"
    ).first() or User.objects.create_superuser(
        "admin", password=stored_secret(settings.HOME / PASSWORD_FILE, strength=12)
    )


def signin_link(user: User, address: str) -> str:
    return f"{address}{reverse('signin')}{get_query_string(user)}"
