"""The largest input that is accepted. Each limit is far above real use, and is checked before the work."""

import psutil

from dualsvdae.errors import GraphInputError

FILE_BYTES = 64 * 2**30
UNPACKED_BYTES = 64 * 2**30
UNPACKED_RATIO = 500  # unpacked size over packed size, beyond SMALL_BYTES
SMALL_BYTES = 256 * 2**20
DOCUMENT_BYTES = 2**30  # XML, GML, Pajek, JSON and workbooks, which are parsed into Python objects
FILES = 10_000  # in a folder or archive
ARCHIVE_DEPTH = 3
NESTING = 100  # levels of XML, GML or JSON
COLUMNS = 50_000
CELLS = 200_000_000  # in a table made from a graph file or JSON
NODES = 100_000_000
EDGES = 1_000_000_000
MATRIX_COLUMNS = 1_000_000


def check(name: str, what: str, count: float, limit: int) -> None:
    if count > limit:
        raise GraphInputError(
            f"{name} has {count:,.0f} {what}, and the limit is {limit:,}. "
            "Check that it is the right file and undamaged, or export a smaller part of the data."
        )


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    limit = min(UNPACKED_BYTES, max(SMALL_BYTES, UNPACKED_RATIO * packed))
    if unpacked > limit:
        raise GraphInputError(
            f"{name} unpacks to more than {limit:,} bytes, the limit for a file of its size. "
            "If it is sound, unpack it or save it without compression, and try again."
        )


def check_memory(name: str, needed: float) -> None:
    """Refuse work that needs more bytes than are free, which the system would answer with a kill."""
    if needed > SMALL_BYTES and needed > (free := psutil.virtual_memory().available):
        raise GraphInputError(
            f"Reading {name} needs about {needed / 2**30:,.1f} GB of memory, and {free / 2**30:.1f} GB is "
            "free. Close other programs, use a larger machine, or export a smaller part of the data."
        )


def check_shape(name: str, nodes: int, edges: int = 0, columns: int = 0) -> None:
    """Check the sizes that a file declares, before anything of that size is made."""
    check(name, "nodes", nodes, NODES)
    check(name, "edges", edges, EDGES)
    check(name, "attribute columns", columns, MATRIX_COLUMNS)
    check_memory(name, 100 * nodes + 40 * edges)
