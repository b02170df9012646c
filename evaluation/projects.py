from evaluation.errors import Refused
from evaluation.models import Project

DEFAULT_PROJECT = "My project"


def project_named(name: str = DEFAULT_PROJECT) -> Project:
    if not 0 < len(name.strip()) <= 200:
        raise Refused("A project's name needs 1 to 200 characters.")
    return Project.objects.get_or_create(name=name.strip())[0]
