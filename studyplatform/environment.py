"""Reading the settings that are addresses, with a clear message for a wrong one."""

from typing import Any
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env


def web_address(env: Env, name: str, example: str) -> SplitResult:
    try:
        parts = urlsplit(env.str(name).rstrip("/"))
        plain = not (parts.query or parts.fragment or "@" in parts.netloc or parts.port == 0)
        sound = plain and parts.scheme in ("http", "https") and parts.hostname
    except ValueError:
        sound = False
    # The value is not quoted, since it may hold a password.
    if not sound or bool(parts.path) != bool(urlsplit(example).path):
        raise ImproperlyConfigured(f"{name} must look like {example}, with nothing more or less.")
    return parts


def file_storage(env: Env) -> dict[str, Any]:
    if not env.str("STUDYPLATFORM_S3_URL", ""):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    address = web_address(env, "STUDYPLATFORM_S3_URL", "https://s3.example.org/bucket")
    bucket, _, folder = address.path[1:].partition("/")
    # Without keys of its own, boto3 would use MTurk's.
    keys = ("STUDYPLATFORM_S3_ACCESS_KEY", "STUDYPLATFORM_S3_SECRET_KEY")
    if missing := [name for name in keys if not env.str(name, "")]:
        raise ImproperlyConfigured(f"STUDYPLATFORM_S3_URL also needs {' and '.join(missing)}.")
    return {
        "BACKEND": "studyplatform.storage.Bucket",
        "OPTIONS": {
            "endpoint_url": f"{address.scheme}://{address.netloc}",
            "bucket_name": bucket,
            "location": folder.strip("/"),
            "access_key": env.str(keys[0]),
            "secret_key": env.str(keys[1]),
            "region_name": env.str("STUDYPLATFORM_S3_REGION", "") or "us-east-1",
        },
    }
