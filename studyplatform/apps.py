from importlib import import_module

from django.apps import AppConfig


class StudyplatformConfig(AppConfig):
    name = "studyplatform"

    def ready(self) -> None:
        # Not in __init__, as is usual, because `studyplatform --help` need not load Celery.
        import_module("studyplatform.celery")
