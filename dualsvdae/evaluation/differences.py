"""How two runs differ: in their settings, and in which nodes they rank high."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from dualsvdae.detection.flags import Flags
from dualsvdae.detection.result import Result


@dataclass(frozen=True, eq=False)
class Difference:
    settings: pd.DataFrame  # setting, A, B, differs
    nodes: pd.DataFrame  # each node that either run flags: node, rank in A, rank in B, flagged by
    shared: int  # nodes that both graphs have
    rank_correlation: float  # Spearman's, over those; NaN if there are under two


def difference(a: Result, a_flags: Flags, b: Result, b_flags: Flags) -> Difference:
    """Nodes are matched by id, so the graphs may differ. The nodes that moved furthest come first."""
    facts = pd.DataFrame({"A": _facts(a, a_flags), "B": _facts(b, b_flags)})
    settings = facts.assign(differs=facts["A"] != facts["B"]).reset_index(names="setting")

    ids = a.graph.ids[a_flags.nodes].union(b.graph.ids[b_flags.nodes], sort=False)
    ranks, flagged = [], []
    for result, flags in (a, a_flags), (b, b_flags):
        at = result.graph.ids.get_indexer(ids)
        ranks.append(pd.Series(result.ranks[at], dtype="Int64").where(at >= 0))
        flagged.append(flags.mask[at] & (at >= 0))
    by = np.select([flagged[0] & flagged[1], flagged[0]], ["both", "A only"], "B only")
    nodes = pd.DataFrame({"node": ids, "rank in A": ranks[0], "rank in B": ranks[1], "flagged by": by})
    moved = np.abs(np.log((ranks[0] / ranks[1]).to_numpy(float, na_value=np.inf)))
    nodes = nodes.take(np.lexsort([-moved, by == "both"])).reset_index(drop=True)

    in_b = b.graph.ids.get_indexer(a.graph.ids)
    common = pd.DataFrame({"A": a.ranks[in_b >= 0], "B": b.ranks[in_b[in_b >= 0]]})
    return Difference(settings, nodes, len(common), float(common.corr("spearman").iloc[0, 1]))


def _facts(result: Result, flags: Flags) -> dict[str, str]:
    graph = result.graph
    counts = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "features": graph.n_features,
        "known normal": len(result.normal) + len(result.known.cleared),
        "known anomalous": len(result.anomalous),
        "flagged": flags.count,
    }
    settings = asdict(result.settings) | {"without": ", ".join(result.settings.without) or "nothing"}
    facts = {"graph": graph.name, **settings, **{name: f"{count:,}" for name, count in counts.items()}}
    return {name: str(value) for name, value in facts.items()}
