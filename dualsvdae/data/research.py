"""The binary files of graph learning research: NumPy, MATLAB, PyG and DGL. No pickled code is run."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from dualsvdae.data import limits
from dualsvdae.errors import GraphInputError


def load_npz(path: Path) -> dict[str, Any]:
    """The arrays of an .npz file, with each sparse matrix put together from its parts."""
    arrays = {}
    with np.load(path, allow_pickle=False) as file:
        for key in file:
            try:
                arrays[key] = file[key]
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
    for key in [key for key in arrays if key.endswith("indptr")]:
        prefix = key.removesuffix("indptr")
        data, indices, indptr, shape = (
            arrays.pop(prefix + x) for x in ("data", "indices", "indptr", "shape")
        )
        limits.check_shape(path.name, int(shape[0]))
        arrays[prefix.rstrip("_.") or "adj"] = sparse.csr_array((data, indices, indptr), shape=tuple(shape))
    return arrays


def load_pyg(path: Path) -> dict[str, Any]:
    import torch

    names = ["data.Data", "data.DataEdgeAttr", "data.DataTensorAttr", "storage.GlobalStorage"]
    stand_ins: Any = [(type("StandIn", (), {}), f"torch_geometric.data.{name}") for name in names]
    with torch.serialization.safe_globals(stand_ins):
        data = torch.load(path, map_location="cpu", weights_only=True)
    if not hasattr(data, "_store"):
        raise GraphInputError(f"{path.name} holds no graph.")
    return {key: value.numpy() for key, value in data._store._mapping.items() if torch.is_tensor(value)}
