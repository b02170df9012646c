"""The real settings, in a throwaway home. DATABASE_URL still chooses the database."""

import atexit
import os
import shutil
import tempfile

os.environ["STUDYPLATFORM_HOME"] = tempfile.mkdtemp(prefix="studyplatform-test-")
atexit.register(shutil.rmtree, os.environ["STUDYPLATFORM_HOME"], ignore_errors=True)
# No test may meet a real broker, bucket, recruiter or account.
_OURS = ("STUDYPLATFORM_PUBLIC_URL", "STUDYPLATFORM_S3_", "STUDYPLATFORM_SECRET_KEY")
for name in list(os.environ):
    if name.startswith(("CELERY_", "PROLIFIC_", "MTURK_", "AWS_", *_OURS)):
        del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Tests already run on every core, so more threads would only spin, waiting for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from studyplatform.settings import *  # noqa: E402, F403
from studyplatform.settings import DATABASES, HOME  # noqa: E402

if DATABASES["default"]["ENGINE"] == "studyplatform.sqlite":
    # A file, not memory, so that threads meet the real locks.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
else:
    DATABASES["default"]["CONN_MAX_AGE"] = 0
    # Two runs can share one server.
    DATABASES["default"]["TEST"] = {"NAME": f"test_studyplatform_{os.getpid()}"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
