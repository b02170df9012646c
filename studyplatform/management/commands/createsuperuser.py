from django.contrib.auth.management.commands import createsuperuser

from evaluation.management.base import StudyplatformCommand


class Command(StudyplatformCommand, createsuperuser.Command):
    """Django's own, with the database brought up to date first, and our plain errors."""
