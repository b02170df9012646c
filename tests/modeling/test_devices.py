"""Choosing a device, with a stand-in for the GPU."""

from unittest.mock import Mock

import pytest
import torch

from modeling import devices

# CUDA's own words for cudaErrorNoKernelImageForDevice.
TOO_OLD = RuntimeError("CUDA error: no kernel image is available for execution on the device")


@pytest.mark.parametrize("asked", ["auto", "cuda"])
@pytest.mark.parametrize(
    ("failure", "chosen", "messages"),
    [(None, "cuda", 0), (torch.OutOfMemoryError(), "cuda", 0), (TOO_OLD, "cpu", 1)],
)
def test_only_a_gpu_too_old_for_the_build_gives_way_to_the_cpu(
    monkeypatch, caplog, request, asked, failure, chosen, messages
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla K80")
    monkeypatch.setattr(torch, "ones", Mock(side_effect=failure))
    devices._gpu_runs_this_build.cache_clear()
    request.addfinalizer(devices._gpu_runs_this_build.cache_clear)
    assert [devices.choose_device(asked).type for _ in range(2)] == [chosen] * 2
    assert caplog.text.count("(Tesla K80), so the work runs on the CPU") == messages
