from typing import Any

from django.http import HttpRequest
from django.urls import reverse

_WORK = [
    ("Corpora", "description", "corpus-list"),
    ("Models", "neurology", "training-list"),
    ("Experiments", "experiment", "experiment-list"),
    ("KSAT", "account_tree", "ksatrun-list"),
    ("Explain a model", "highlight", "attributionrun-list"),
    ("Stimuli", "lightbulb", "explanationset-list"),
    ("Studies", "how_to_vote", "study-list"),
    ("Analyze a file", "query_stats", "analyze"),
    ("Power and cost", "calculate", "power"),
    ("Projects", "folder", "project-list"),
]
_ADMINISTRATION = [
    ("Users", "group", "admin:auth_user_changelist"),
]


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    def links(entries: list[tuple[str, str, str]]) -> list[dict[str, Any]]:
        return [
            {"title": title, "icon": icon, "link": reverse(route)} for title, icon, route in entries
        ]

    home = {
        "title": "Home",
        "icon": "home",
        "link": reverse("home"),
        "active": request.path == reverse("home"),
    }
    groups: list[dict[str, Any]] = [{"items": [home, *links(_WORK)]}]
    if getattr(request.user, "is_superuser", False):
        groups.append({"separator": True, "items": links(_ADMINISTRATION)})
    return groups
