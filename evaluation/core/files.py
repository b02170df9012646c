"""Uploaded files."""

import hashlib

from django.core.files import File


def file_hash(file: File) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
