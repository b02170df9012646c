"""Where and how torch runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg.cython_blas  # noqa: F401 (the kernels' BLAS must be loaded to be limited)
import torch
from threadpoolctl import threadpool_limits

from modeling.catalog import DEVICES
from modeling.errors import ModelingError

logger = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    if name not in DEVICES:
        raise ModelingError(f"Unknown device {name!r}. Choose from: {', '.join(DEVICES)}.")
    has_gpu = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise ModelingError("PyTorch finds no CUDA GPU here. Use the device 'cpu' or 'auto'.")
    return torch.device("cuda" if has_gpu and _gpu_runs_this_build() else "cpu")


@cache
def _gpu_runs_this_build() -> bool:
    """PyTorch calls a GPU available even if it has no code for it, so this tries a sum."""
    try:
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        if "no kernel image" not in str(error):
            return True  # Such as a lack of memory, which the work itself will meet and explain.
        logger.warning(
            "PyTorch %s has no code for this GPU (%s), so the work runs on the CPU, which is "
            "slower. To use the GPU, install a build of PyTorch that supports it.",
            torch.__version__,
            torch.cuda.get_device_name(),
        )
        return False
    return True


@contextmanager
def cpu_threads(count: int) -> Iterator[None]:
    """Limit torch to `count`, and the kernels' BLAS to one thread, which suits small matrices."""
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(previous)


@contextmanager
def explaining_memory() -> Iterator[None]:
    """Turn a failed allocation into a refusal."""
    advice = "Choose a frozen or smaller transformer, or shorter documents"
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ModelingError(f"The GPU ran out of memory. {advice}, or the device 'cpu'.") from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "allocate memory" not in str(error):
            raise
        raise ModelingError(f"The machine ran out of memory. {advice}.") from error
