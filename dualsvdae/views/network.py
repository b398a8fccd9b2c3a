"""A node's neighbourhood or a group, as a pyvis network that is already laid out."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from plotly.colors import sample_colorscale
from pyvis.network import Network
from scipy import sparse

from dualsvdae.detection.flags import Flags
from dualsvdae.graph import Graph
from dualsvdae.views.style import CHOSEN, FLAGGED, GUIDE, counted, shorten

if TYPE_CHECKING:
    from dualsvdae.detection.groups import Group
    from dualsvdae.detection.result import Result

NEIGHBOURS = 36  # drawn around one node
NODES = 90
EDGES = 300
LABELLED = 45  # in a fuller picture only the nodes that matter carry their names
HEIGHT = 430
SHADES = sample_colorscale(["rgb(178,186,196)", "rgb(16,104,214)"], 5)

LEGEND = (
    f'<span style="color:{FLAGGED}">◆</span> flagged &emsp; lower score '
    + "".join(f'<span style="color:{shade}">●</span>' for shade in SHADES)
    + f' higher &emsp; <span style="color:{CHOSEN}"><b>○</b></span> chosen'
)
_OPTIONS = {
    "physics": {"enabled": False},
    "layout": {"improvedLayout": False},
    "interaction": {"hover": True, "tooltipDelay": 80, "zoomSpeed": 0.5},
    "nodes": {"chosen": False},
    "edges": {"smooth": False, "arrowStrikethrough": False, "color": {"color": GUIDE, "opacity": 0.55}},
}


@dataclass
class Picture:
    """Which nodes to draw."""

    centres: Sequence[int]
    nodes: list[int]
    links: list[tuple[int, int]] = field(default_factory=list)  # those that brought a node into the picture
    hidden: dict[int, int] = field(default_factory=dict)  # centre -> neighbours left out
    note: str = ""  # what was left out, in words


def neighbourhood(result: Result, centres: Sequence[int], hops: int = 1) -> Picture:
    """The highest-scoring neighbours of each centre; with two hops, also those of the last centre's."""
    graph, centre = result.graph, centres[-1]
    picture = Picture(centres, list(centres))

    def add(node: int, most: int) -> list[int]:
        others = np.setdiff1d(graph.neighbours(node), picture.nodes, assume_unique=True)
        best = others[np.argsort(result.ranks[others])[: max(most, 0)]].tolist()
        picture.nodes += best
        picture.links += [(node, other) for other in best]
        return best

    first = add(centre, NEIGHBOURS if hops == 1 else NEIGHBOURS // 2)
    for earlier in centres[:-1]:
        add(earlier, NEIGHBOURS // max(len(centres) - 1, 2))
    if hops == 2:
        for done, node in enumerate(first):
            add(node, min((NODES - len(picture.nodes)) // (len(first) - done), NEIGHBOURS // 3))

    missing = {
        node: int((~np.isin(graph.neighbours(node), picture.nodes)).sum()) for node in [*first, *centres]
    }
    picture.hidden = {node: missing[node] for node in centres if missing[node]}
    degree = int(graph.degrees[centre])
    if not degree:
        picture.note = "This node has no neighbours."
    elif missing[centre]:
        picture.note = f"Showing the {degree - missing[centre]} highest-scoring of its {degree:,} neighbours."
    else:
        picture.note = f"Showing {'its one neighbour' if degree == 1 else f'all {degree} neighbours'}."
    if hops == 2 and any(missing[node] for node in first):
        picture.note += f" The second hop keeps the highest-scoring, up to {NODES} nodes in all."
    return picture


def group_picture(group: Group) -> Picture:
    members, shared = group.nodes[: NODES - 30].tolist(), group.shared[:30].tolist()
    some = "all" if len(members) == len(group.nodes) else f"{len(members)} of"
    note = f"Showing {some} {len(group.nodes):,} members"
    note += f" and {counted(len(shared), 'neighbour')} that they share." if shared else "."
    return Picture(members, list(dict.fromkeys(members + shared)), note=note)


def draw(result: Result, flags: Flags, picture: Picture, verdicts: Mapping[int, str]) -> dict[str, Any]:
    """What network.js needs. Nodes are named by position, and a negative id stands for hidden neighbours."""
    graph, nodes = result.graph, picture.nodes
    pairs, total = _pairs(graph, picture)
    labels = {-1 - node: f"+{count:,} more" for node, count in picture.hidden.items()}
    for node in nodes:
        if len(nodes) <= LABELLED or flags.mask[node] or node in verdicts or node in picture.centres:
            labels[node] = shorten(graph.ids[node], 18) + (
                f"\n({verdicts[node]})" if node in verdicts else ""
            )
    places = _layout(picture, pairs, labels)
    # Undirected, pyvis compares each new edge with all earlier ones. Arrows are set on each edge instead.
    network = Network(directed=True, cdn_resources="in_line")
    chosen = picture.centres if not picture.links and len(picture.centres) > 1 else picture.centres[-1:]
    for node, name in zip(nodes, graph.ids[nodes], strict=True):
        flagged, rank, verdict = bool(flags.mask[node]), int(result.ranks[node]), verdicts.get(node)
        lines = [
            shorten(name, 200),
            f"rank {rank:,}, score {result.scores[node]:.3g}" + ", flagged" * flagged,
        ]
        lines += [
            counted(int(graph.degrees[node]), "neighbour"),
            *([f"verdict: {verdict}"] if verdict else []),
        ]
        height = 1 - (rank - 1) / graph.n_nodes
        fill = FLAGGED if flagged else SHADES[min(int(height**2 * len(SHADES)), len(SHADES) - 1)]
        network.add_node(
            node,
            label=labels.get(node, " "),  # given no label, pyvis would show the position
            title="\n".join(lines),
            shape="diamond" if flagged else "dot",
            size=(12 if flagged else 8) + 5 * (node in chosen and len(chosen) == 1),
            color={"background": fill, "border": CHOSEN if node in chosen else GUIDE},
            borderWidth=3.5 if node in chosen else 1,
            **places[node],
        )
    details = _edge_details(graph, nodes, pairs)
    for pair in pairs:
        network.add_edge(*pair, **{"arrows": "", **details.get(pair, {})})
    for node in picture.hidden:
        network.add_node(-1 - node, label=labels[-1 - node], shape="text", **places[-1 - node])
        network.add_edge(node, -1 - node, arrows="", dashes=True)
    network.set_options(json.dumps(_OPTIONS))
    return {
        "nodes": network.nodes,
        "edges": network.edges,
        "options": network.options,
        "layout": {"height": HEIGHT},
        "note": picture.note
        + (f" {len(pairs)} of their {total:,} edges are drawn." if total > len(pairs) else ""),
    }


def _pairs(graph: Graph, picture: Picture) -> tuple[list[tuple[int, int]], int]:
    """The edges to draw, those at a centre first, and how many there are among these nodes."""
    nodes = np.sort(picture.nodes)
    among = sparse.triu(graph.adjacency[nodes][:, nodes]).tocoo()
    pairs = list(zip(nodes[among.row].tolist(), nodes[among.col].tolist(), strict=True))
    needed, centres = {tuple(sorted(link)) for link in picture.links}, set(picture.centres)
    np.random.default_rng(0).shuffle(pairs)
    pairs.sort(key=lambda pair: (pair not in needed, centres.isdisjoint(pair)))
    return pairs[:EDGES], len(pairs)


def _layout(
    picture: Picture, pairs: list[tuple[int, int]], labels: dict[int, str]
) -> dict[int, dict[str, float]]:
    shape = nx.Graph()
    shape.add_nodes_from(picture.nodes)
    shape.add_edges_from([*pairs, *((node, -1 - node) for node in picture.hidden)])
    for number, (one, other, edge) in enumerate(shape.edges(data=True)):
        # Around a hub, edges of two lengths make two rings, which leaves room for the names.
        crowded = max(shape.degree[one], shape.degree[other]) > 14
        edge["weight"] = 1.6 if crowded and number % 2 else 1.0
    steps = nx.floyd_warshall_numpy(shape)
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
    distances = {node: dict(zip(shape, row, strict=True)) for node, row in zip(shape, steps, strict=True)}
    points = np.array(list(nx.kamada_kawai_layout(shape, distances).values()))
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]  # the long way lies across the page
    room = np.array([660, HEIGHT - 70]) * min(1, 0.25 + len(points) / 16)
    points *= room / np.maximum(np.ptp(points, axis=0), 0.5)
    lines = [labels[node].split("\n") if node in labels else [] for node in shape]
    sizes = np.array([(max([24, *(7 * len(line) for line in some)]), 28 + 22 * len(some)) for some in lines])
    points = _parted(points, sizes)
    return {node: {"x": round(x), "y": round(y)} for node, (x, y) in zip(shape, points.tolist(), strict=True)}


def _parted(points: NDArray[np.floating], sizes: NDArray[np.integer]) -> NDArray[np.floating]:
    """Nudge nodes apart until the boxes around them and their names hardly overlap."""
    needed = (sizes[:, None] + sizes) / 2  # (n, n, 2)
    points = points + np.random.default_rng(0).normal(size=points.shape)  # no two in the same place
    for _ in range(40):
        apart = points[:, None] - points
        overlap = np.maximum(1 - np.abs(apart / needed).max(axis=2, keepdims=True), 0)
        points += (20 * overlap * apart / (np.linalg.norm(apart, axis=2, keepdims=True) + 1e-9)).sum(axis=1)
    return points


def _edge_details(
    graph: Graph, nodes: list[int], pairs: list[tuple[int, int]]
) -> dict[tuple[int, int], dict[str, Any]]:
    """Each drawn edge's arrows, a width that grows with its rows, and the first of them as a tooltip."""
    if (rows := graph.edge_rows) is None:
        return {}
    drawn = np.zeros(graph.n_nodes, dtype=bool)
    drawn[nodes] = True
    found = np.flatnonzero(drawn[rows.source])
    found = found[drawn[rows.target[found]]]
    codes = rows.source[found].astype(np.int64) * graph.n_nodes + rows.target[found]
    distinct, first, counts = np.unique(codes, return_index=True, return_counts=True)
    where = {code: index for index, code in enumerate(distinct.tolist())}
    cells = rows.attributes.iloc[found[first], :6].astype("str").fillna("").to_numpy()
    names = dict(zip(nodes, (shorten(name, 40) for name in graph.ids[nodes]), strict=True))
    details = {}
    for pair in pairs:
        lines, arrows, total = [], {}, 0
        for end, (source, target) in ("to", pair), ("from", pair[::-1]):
            if (index := where.get(source * graph.n_nodes + target)) is None:
                continue
            total += int(counts[index])
            arrows[end] = {"enabled": rows.directed, "scaleFactor": 0.5}
            repeats = f", {counts[index]:,} rows" if counts[index] > 1 else ""
            lines.append(f"{names[source]} {'→' if rows.directed else '–'} {names[target]}{repeats}")
            if cells.shape[1]:
                values = (
                    f"{name} {shorten(cell, 40)}"
                    for name, cell in zip(rows.attributes, cells[index], strict=False)
                )
                lines.append(("   first: " if repeats else "   ") + "; ".join(values))
        width = min(1 + float(np.log2(max(total, 1))) / 2, 4)
        details[pair] = {"title": "\n".join(lines), "arrows": arrows, "width": width}
    return details
