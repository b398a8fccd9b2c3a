"""Find odd nodes in a graph with Dual-SVDAE."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dualsvdae.data import read_graph
    from dualsvdae.data.sql import read_sql
    from dualsvdae.detection.detector import DualSVDAE
    from dualsvdae.detection.flags import FalseAlarmRate, FalseDiscoveryRate, OutsideSpheres, TopN
    from dualsvdae.detection.result import Result
    from dualsvdae.errors import DualSVDAEError
    from dualsvdae.graph import Graph

__version__ = "0.2.1"
__all__ = [
    "DualSVDAE",
    "DualSVDAEError",
    "FalseAlarmRate",
    "FalseDiscoveryRate",
    "Graph",
    "OutsideSpheres",
    "Result",
    "TopN",
    "read_graph",
    "read_sql",
]


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that `--help` does not wait for torch."""
    if name in __all__:
        for home in (
            "errors",
            "graph",
            "data",
            "data.sql",
            "detection.flags",
            "detection.result",
            "detection.detector",
        ):
            if found := getattr(import_module(f"dualsvdae.{home}"), name, None):
                return found
    raise AttributeError(f"module 'dualsvdae' has no attribute {name!r}")
