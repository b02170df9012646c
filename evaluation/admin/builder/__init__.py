"""The study form. Its fields, limits and help come from the classes of `evaluation.design`."""

from evaluation.admin.builder.views import routes

__all__ = ["routes"]
