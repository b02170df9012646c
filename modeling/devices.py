"""Where and how torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg.cython_blas  # noqa: F401 (the kernels' BLAS must be loaded to be limited)
import torch
from threadpoolctl import threadpool_limits

from modeling.catalog import DEVICES
from modeling.errors import ModelingError


def choose_device(name: str) -> torch.device:
    if name not in DEVICES:
        raise ModelingError(f"Unknown device {name!r}. Choose from: {', '.join(DEVICES)}.")
    has_gpu = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise ModelingError("PyTorch finds no CUDA GPU here. Use the device 'cpu' or 'auto'.")
    return torch.device("cuda" if has_gpu else "cpu")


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
