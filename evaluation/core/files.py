"""Uploaded and stored files."""

import hashlib

from django.core.files import File
from django.core.files.storage import default_storage


def file_hash(file: File) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def delete_folder(folder: str) -> None:
    folders, files = default_storage.listdir(folder)
    for name in folders:
        delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)
