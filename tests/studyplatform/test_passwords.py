from unittest.mock import Mock

import pytest
from django.core.management import CommandError, call_command


@pytest.mark.parametrize(
    ("cause", "words"), [(EOFError, "No password"), (KeyboardInterrupt, "Stop")]
)
def test_a_password_that_is_never_typed_gets_one_message(admin_user, monkeypatch, cause, words):
    monkeypatch.setattr("getpass.getpass", Mock(side_effect=cause))
    with pytest.raises(CommandError, match=words):
        call_command("changepassword", "admin")


def test_a_password_is_changed(admin_user, monkeypatch):
    monkeypatch.setattr("getpass.getpass", Mock(return_value="four quiet herons wading"))
    call_command("changepassword", "admin")
    admin_user.refresh_from_db()
    assert admin_user.check_password("four quiet herons wading")


def test_an_administrator_is_created_with_djangos_own_flags(db, django_user_model):
    flags = ["--no-input", "--skip-checks", "--username=second", "--email=second@example.org"]
    call_command("createsuperuser", *flags)
    assert django_user_model.objects.get(username="second").is_superuser
