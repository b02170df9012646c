"""Where and how torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg.cython_blas  # noqa: F401 (the kernels' BLAS must be loaded to be limited)
import torch
from threadpoolctl import threadpool_limits

from modeling.errors import ModelingError

_DEVICES = ("auto", "cpu", "cuda")


def choose_device(name: str) -> torch.device:
    if name not in _DEVICES:
        raise ModelingError(f"Unknown device {name!r}. Choose from: {', '.join(_DEVICES)}.")
    has_gpu = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise ModelingError("PyTorch finds no CUDA GPU here. Use the device 'cpu' or 'auto'.")
    return torch.device("cuda" if has_gpu else "cpu")


@contextmanager
def cpu_threads(count: int) -> Iterator[None]:
    """Limit torch and BLAS. One thread suits our small matrices, and makes runs repeatable."""
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(previous)
