"""Number the nodes, type by type."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.data.build.encoding import encode
from dualsvdae.data.cells import Column, joined, text
from dualsvdae.data.schema.candidates import normalise_ids
from dualsvdae.rows import Positions
from dualsvdae.schema import IdSpelling, NodeType
from dualsvdae.threads import in_threads


@dataclass
class Numbering:
    ids: pa.Array
    listed: int  # the first so many ids have a node row
    positions: list[Positions]  # of each cell of the keys and then of the other columns; -1 if it is empty


def number_nodes(keys: Sequence[Column], others: Sequence[Column], spelling: IdSpelling) -> Numbering:
    """Nodes are in the order of their rows. Those without a row follow, sorted, whatever the edges' order."""
    columns = in_threads(text, [*keys, *others])
    ids, codes = encode(joined(columns))
    node_of: Positions = np.arange(len(ids), dtype=np.int32)
    if spelling != "exact":
        ids, node_of = encode(normalise_ids(pa.chunked_array([ids]), spelling))
    node_of = np.append(node_of, -1)  # the last stands for an empty cell, here and in `moved`
    keyed = node_of[codes[: sum(map(len, keys))]]
    listed, moved = pd.unique(keyed[keyed >= 0]), np.full(len(ids) + 1, -1, np.int32)
    moved[listed] = np.arange(len(listed))
    added = np.flatnonzero(moved[:-1] < 0)
    order = np.concatenate([listed, added[_by_length_and_text(ids.take(added))]])
    moved[order] = np.arange(len(ids))
    own = np.split(codes, np.cumsum([*map(len, columns)])[:-1])
    return Numbering(ids.take(order), len(listed), in_threads(moved[node_of].__getitem__, own))


def _by_length_and_text(ids: pa.Array) -> Positions:
    lengths = pc.binary_length(ids).to_numpy()
    order = lengths.argsort(kind="stable")
    alike = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1)
    return np.concatenate([some[pc.sort_indices(ids.take(some)).to_numpy()] for some in alike])


def qualify(types: Sequence[NodeType], ids: Sequence[pa.Array]) -> tuple[pd.Index, tuple[str, ...]]:
    """All the ids, with "type:" before those of the types that share any, and the names of those types."""
    qualified = tuple(
        one.name
        for one, own in zip(types, ids, strict=True)
        if one.qualified or any(pc.any(pc.is_in(own, other)).as_py() for other in ids if other is not own)
    )
    written = [
        pc.binary_join_element_wise(one.name, own, ":") if one.name in qualified else own
        for one, own in zip(types, ids, strict=True)
    ]
    return pd.Index(pd.array(pa.concat_arrays(written), dtype="str")), qualified


def doubts(numbering: Numbering) -> list[str]:
    """Warnings about ids that a spreadsheet rounded, or that are a node row's id written another way."""
    ids, listed, found = numbering.ids, numbering.listed, []
    if len(rounded := ids.filter(pc.match_substring_regex(ids, r"^\d[.,]\d+E\+\d\d$"))):
        found.append(
            f"There are ids such as {rounded[0].as_py()!r}. A spreadsheet has rounded them, so different "
            "nodes may have become one; export them as text."
        )
    if 0 < listed < len(ids):
        plain = pc.utf8_ltrim(pc.utf8_lower(ids), "0")
        twins = pc.index_in(plain[listed:], plain[:listed])
        if len(alike := np.flatnonzero(twins.is_valid())):
            one, other = ids[listed + alike[0]].as_py(), ids[twins[alike[0]].as_py()].as_py()
            found.append(
                f"{len(alike):,} id(s) in the edges differ from a node's id only in letter case or leading "
                f"zeros, like {one!r} and {other!r}. They are separate nodes; if not, write them alike."
            )
    return found
