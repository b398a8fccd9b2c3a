"""Where the model runs, and how much memory it has there."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from dualsvdae.errors import SettingsError, TrainingError
from dualsvdae.settings import DEVICES


def choose_device(name: str = "auto") -> torch.device:
    if name not in DEVICES:
        raise SettingsError(f"device is {name!r}; choose one of: {', '.join(DEVICES)}.")
    if name == "cuda" and not torch.cuda.is_available():
        raise SettingsError(
            "device is 'cuda', but torch finds no CUDA device. Choose 'auto' or 'cpu', "
            "or install a CUDA build of torch on a machine with a GPU."
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return f"CPU ({torch.get_num_threads()} thread{'s' * (torch.get_num_threads() > 1)})"


def free_bytes(device: torch.device) -> int:
    """The memory that can still be taken, within a container's limit if there is one."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no such file, or "max", means no limit
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return free


def check_memory(needed: int, device: torch.device, remedy: str) -> None:
    """Refuse work that would not fit, rather than be killed in the middle of it."""
    if needed > (free := free_bytes(device)):
        raise TrainingError(
            f"Training needs about {needed / 1e9:.1f} GB of {device.type.upper()} memory, "
            f"and {free / 1e9:.1f} GB is free. {remedy}"
        )
