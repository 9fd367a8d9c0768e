"""Choosing a torch device, and naming it beside a speed."""

import cv2
import torch

from ssdd_eval import SSDDError

from .description import processor_name


def choose_device(name: str, threads: int | None) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise SSDDError("PyTorch finds no CUDA device. Install its CUDA build, or use --device cpu.")
    if threads:
        torch.set_num_threads(threads)
    cv2.setNumThreads(1)  # its tiles are tiny, and its threads would fight torch's
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device, enabled: bool = True) -> torch.autocast:
    """Half precision where it is faster. A CPU without bf16 instructions would emulate them, slowly."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.float16, enabled=enabled)
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast("cpu", torch.bfloat16, enabled=enabled and native)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return processor_name(torch.get_num_threads())
