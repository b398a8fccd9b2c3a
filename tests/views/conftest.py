import numpy as np
import pandas as pd
import pytest

from dualsvdae import DualSVDAE, read_graph


@pytest.fixture(scope="session")
def demo_result():
    return DualSVDAE(epochs=20).fit(read_graph("demo")).result_


@pytest.fixture(scope="session")
def hub_result():
    """Node "hub" pays each of 10,000 others, twice over to "n0", and "alone" has no edges."""
    rng = np.random.default_rng(0)
    names = [f"n{i}" for i in range(10_000)]
    edges = pd.DataFrame(
        {"source": ["hub"] * 10_001 + names, "target": ["n0", *names, *rng.permutation(names)]}
    ).assign(amount=np.arange(20_001) + 0.5)
    nodes = pd.DataFrame({"id": [*names, "hub", "alone"], "size": rng.normal(size=10_002)})
    return DualSVDAE(epochs=5).fit(read_graph(edges, nodes)).result_
