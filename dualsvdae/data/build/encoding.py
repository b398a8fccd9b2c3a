"""Number the distinct cells of text columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.data.cells import Column
from dualsvdae.rows import Positions
from dualsvdae.threads import in_threads, slices

BATCH = 2**17  # cells that are dealt out at a time
_BUCKET_BITS = 6


def encode(cells: Column) -> tuple[pa.Array, Positions]:
    """The distinct cells, in no useful order, and each cell's place among them or -1.

    One hash table of a million ids misses the cache at every cell. So the cells are first dealt into
    buckets by a few of their bytes, and each bucket gets a small table of its own.
    """
    if len(cells) <= BATCH:
        return _encode(cells)
    batches = slices(len(cells), BATCH)
    dealt, orders = zip(*in_threads(lambda batch: _deal(cells[batch].combine_chunks()), batches), strict=True)
    sizes = np.array([[len(hand) for hand in hands] for hands in dealt])  # (batches, buckets)
    distinct, codes = zip(*in_threads(_encode, map(pa.chunked_array, zip(*dealt, strict=True))), strict=True)
    firsts, stops = np.cumsum([0, *map(len, distinct)], dtype=np.int32), sizes.cumsum(axis=0)
    found = np.empty(len(cells), np.int32)

    def collect(at: int) -> None:
        pieces = zip(codes, stops[at] - sizes[at], stops[at], strict=True)
        own = np.concatenate([bucket[start:stop] for bucket, start, stop in pieces])
        found[batches[at]][orders[at]] = np.where(own < 0, -1, own + firsts[:-1].repeat(sizes[at]))

    in_threads(collect, range(len(batches)))
    return pa.concat_arrays(distinct), found


def _encode(cells: Column) -> tuple[pa.Array, Positions]:
    chunks = cells.dictionary_encode().chunks or [pa.array([], cells.type).dictionary_encode()]
    return chunks[-1].dictionary, pc.fill_null(pa.concat_arrays([x.indices for x in chunks]), -1).to_numpy()


def _deal(cells: pa.Array) -> tuple[list[pa.Array], Positions]:
    """The cells of each bucket, and where they stood. Ids differ at their start, middle or end."""
    offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset).astype(np.intp)
    content, first, last = np.frombuffer(cells.buffers()[2] or b" ", np.uint8), offsets[:-1], offsets[1:] - 1
    buckets = np.zeros(len(cells), np.uint8)
    for place in first, (first + last) >> 1, np.maximum(first, last - 1), last:
        buckets = (buckets + content.take(place, mode="clip")) * np.uint8(157)  # 256 over the golden ratio
    buckets = (buckets >> (8 - _BUCKET_BITS)) * (last >= first)
    order = buckets.argsort(kind="stable")
    sizes, cells = np.bincount(buckets, minlength=2**_BUCKET_BITS), cells.take(order)
    hands = [cells.slice(stop - size, size) for stop, size in zip(sizes.cumsum(), sizes, strict=True)]
    return hands, order.astype(np.int32)
