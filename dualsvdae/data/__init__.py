"""Files and objects in, a `Graph` out."""

from dualsvdae.data.builtin import BUILTIN
from dualsvdae.data.demo import template_files
from dualsvdae.data.reading import Reading, read, read_graph, read_ids
from dualsvdae.data.report import Report
from dualsvdae.data.roles import Roles
from dualsvdae.data.tables import AmbiguousInputError, Preview

__all__ = [
    "BUILTIN",
    "AmbiguousInputError",
    "Preview",
    "Reading",
    "Report",
    "Roles",
    "read",
    "read_graph",
    "read_ids",
    "template_files",
]
