"""Run a study with human raters from Python, and analyse ratings. See docs/python.md.

The rest of this package is the settings, the URLs, the Celery app, the server and the command.
"""

from studyplatform.interface.errors import Error
from studyplatform.interface.reports import Report, analyze
from studyplatform.interface.studies import Study, create_study, open_study

__all__ = ["Error", "Report", "Study", "analyze", "create_study", "open_study"]
