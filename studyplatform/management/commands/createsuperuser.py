from django.contrib.auth.management.commands import createsuperuser

from evaluation.management.base import StudyplatformCommand


class Command(StudyplatformCommand, createsuperuser.Command):
    """Django's own, with the database brought up to date first, and our plain errors."""

    # Django offers --skip-checks only to a command that has checks.
    requires_system_checks = createsuperuser.Command.requires_system_checks
