"""The `routes` of every module in this package."""

from importlib import import_module
from pkgutil import iter_modules

import evaluation.admin

urlpatterns = [
    pattern
    for module in iter_modules(evaluation.admin.__path__)
    if module.name != "urls"
    for pattern in getattr(import_module(f"evaluation.admin.{module.name}"), "routes", [])
]
