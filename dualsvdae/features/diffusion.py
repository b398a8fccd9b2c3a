"""Each node's content, blended with that of the nodes around it."""

import numpy as np

from dualsvdae.features.content import unit_rows
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.topology import RESTART, Topology
from dualsvdae.rows import Floats
from dualsvdae.threads import in_threads, slices

MANY_EDGES = 5_000_000  # from which propagating wide content would take longer than all the rest
AXES = 32


def diffused_content(preparation: Preparation, content: Floats, fitting: bool) -> Floats:
    """Centred, and of unit length.

    A model that was fitted on a large graph propagates only the directions in which neighbours are most
    related. In the others, the neighbours' values mostly cancel, and the node's own share is what remains.
    """
    topology, statistics = preparation.topology, preparation.statistics
    if fitting and content.shape[1] > AXES and sum(topology.gather(topology.adjacency.nnz)) >= 2 * MANY_EDGES:
        statistics["diffusion_axes"] = _related_axes(topology, content)

    def diffuse(values: Floats) -> Floats:
        return topology.diffuse(values, lambda: preparation.checkpoint("Propagating over the graph"))

    if (axes := statistics.get("diffusion_axes")) is None:
        diffused = diffuse(content)
    else:
        batches, diffused = slices(len(content), 2**13), np.empty_like(content)
        own = np.concatenate(in_threads(lambda part: content[part] @ axes, batches))
        added = diffuse(own) - RESTART * own
        del own  # this is the peak of a fit's memory
        in_threads(lambda x: np.add(RESTART * content[x], added[x] @ axes.T, out=diffused[x]), batches)
    diffused -= preparation.statistic("diffused_centre", lambda: topology.sample(diffused).mean(axis=0))
    return unit_rows(diffused)


def _related_axes(topology: Topology, content: Floats) -> Floats:
    """(width, AXES): the leading eigenvectors of the covariance of a node's content with a neighbour's."""
    others = topology.sample(topology.one_neighbour())
    related = (topology.sample(content).T @ topology.lookup(content, others)).astype(np.float64)
    strengths, axes = np.linalg.eigh(related + related.T)
    return np.ascontiguousarray(axes[:, np.argsort(-np.abs(strengths))[:AXES]], np.float32)
