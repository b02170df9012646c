"""Files in an S3-compatible bucket."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from evaluation.errors import Refused


def _explained(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise Refused(
                f"The file store cannot be used: {str(error).rstrip('.')}. Check that the bucket "
                "in STUDYPLATFORM_S3_URL exists, and that its keys may list, read, write and "
                "delete there."
            ) from error

    return call


class Bucket(S3Storage):
    """Behaves like the folder that it replaces, and fails with a message."""

    # The defaults would take these from the AWS_ variables, which are MTurk's.
    security_token = None
    session_profile = None

    # Two uploads of one corpus must not share a file that either can delete.
    file_overwrite = False
    # Otherwise a .gz is marked as encoded, and some stores unpack it on the way out.
    object_parameters = {"ContentType": "application/octet-stream"}
    max_memory_size = 8 * 2**20
    transfer_config = TransferConfig(use_threads=False)
    client_config = Config(
        connect_timeout=5,
        read_timeout=60,
        retries={"mode": "standard", "total_max_attempts": 3},
        s3={"addressing_style": "path"},
        # Not every compatible store knows Amazon's newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )

    _save = _explained(S3Storage._save)
    delete = _explained(S3Storage.delete)
    exists = _explained(S3Storage.exists)
    listdir = _explained(S3Storage.listdir)

    @_explained
    def _open(self, name: str, mode: str = "rb") -> File:
        return super()._open(name, mode).open()  # Downloads now, where a failure is explained.
