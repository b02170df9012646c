"""A saved model's folder: its settings as JSON, and its weights as safetensors."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from modeling.errors import ModelingError

FORMAT_VERSION = 1
# What reading a damaged folder, or building a network from it, can raise.
UNLOADABLE = (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError)
_SETTINGS_FILE, _WEIGHTS_FILE = "model.json", "weights.safetensors"


def write_model(folder: Path, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    copies = {name: value.detach().cpu().contiguous().clone() for name, value in tensors.items()}
    text = json.dumps({"format_version": FORMAT_VERSION, **settings})
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The settings go last, so that a folder that has them is complete.
        (folder / _SETTINGS_FILE).unlink(missing_ok=True)
        save_file(copies, folder / _WEIGHTS_FILE)
        (folder / _SETTINGS_FILE).write_text(text, encoding="utf-8")
    except (OSError, SafetensorError) as error:
        raise ModelingError(f"The model could not be saved in {folder}: {error}") from error


def read_model(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    settings = json.loads((folder / _SETTINGS_FILE).read_text(encoding="utf-8"))
    if (version := settings["format_version"]) != FORMAT_VERSION:
        raise ValueError(f"it has format {version}, and we read format {FORMAT_VERSION}")
    return settings, load_file(folder / _WEIGHTS_FILE)
