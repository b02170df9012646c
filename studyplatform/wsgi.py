import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")

application = get_wsgi_application()
# Importing every view takes seconds, which the first participant should not wait for.
reverse("health")
# Or the collector would stop every request now and then to walk all that was just imported.
gc.freeze()
