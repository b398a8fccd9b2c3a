"""Users' text in places where Streamlit renders Markdown: labels, captions, headings and alerts."""

import re

from dualsvdae.graph import Graph

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, emoji, icons and arrows of these even when they are escaped.
_REWRITTEN = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_WORD_JOINER = "\u2060"  # invisible


def plain(text: object) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return _PUNCTUATION.sub(r"\\\g<0>", _REWRITTEN.sub(_WORD_JOINER, " ".join(str(text).split())))


def graph_title(graph: Graph) -> str:
    return plain(graph.name) + (" :gray-badge[synthetic]" if graph.synthetic else "")
