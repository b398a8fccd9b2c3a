"""The rows of a ledger, sorted by node and time for each part that nodes play in them."""

from dataclasses import dataclass

import numpy as np

from dualsvdae.features.signals.ledger import Ledger
from dualsvdae.features.signals.phrases import count, noun
from dualsvdae.features.summaries import held
from dualsvdae.rows import Positions
from dualsvdae.threads import in_threads


@dataclass(frozen=True, kw_only=True, eq=False)
class Role:
    """The part that nodes play in rows: source, target, either end of an undirected edge, or an entity."""

    ledger: Ledger
    column: str  # of its ids; "" for either end
    name: str  # ends its measures' names: " out", " in", " as card" or "", then the kind if there are several
    verb: str  # " sent", " received" or ""
    partner_noun: str  # of the other end, or for an entity of the source
    rows: Positions  # of the ledger, by node and then time; ties in file order, and missing times last
    starts: Positions  # the node held at place i has rows[starts[i] : starts[i + 1]]

    @property
    def is_entity(self) -> bool:
        return self.column in self.ledger.kind.entities

    def say_rows(self, rows: float) -> str:
        """Such as "sent 15 rows"."""
        return f"{self.verb.strip() or 'was on'} {count(rows, 'row')}{self.ledger.suffix}"

    def say_its(self, rows: float) -> str:
        """Such as "the 15 rows that it sent"."""
        named = ("one row" if rows == 1 else count(rows, "row")) + self.ledger.suffix
        return f"the {named} that it{self.verb}" if self.verb else f"its {named}"

    def say_partners(self, partners: float, which: str = "") -> str:
        """Such as "sent to 15 new merchants"."""
        verb = {" sent": "sent to", " received": "received from"}.get(self.verb, "is linked to")
        named = count(partners, which + self.partner_noun)
        return f"{'was used by' if self.is_entity else verb} {named}{self.ledger.suffix}"


def roles(ledger: Ledger) -> list[Role]:
    """The source and the target, or either end; then the entities."""
    graph, kind, rows, by_time = ledger.preparation.graph, ledger.kind, ledger.rows, _time_order(ledger)
    parts = [("", "", "", "", [rows.source, rows.target])]
    if kind.directed:
        parts = [
            (kind.source, " out", " sent", kind.target, [rows.source]),
            (kind.target, " in", " received", kind.source, [rows.target]),
        ]
    parts += [(x, f" as {x}", "", kind.source, [rows.entities[x]]) for x in kind.entities]

    def role(column: str, name: str, verb: str, partner: str, ends: list[Positions]) -> Role:
        places = held(graph, np.column_stack([end.take(by_time) for end in ends]).ravel())
        places[places < 0] = nodes = len(graph.ids)
        starts = np.append(0, np.bincount(places, minlength=nodes)[:nodes].cumsum())
        return Role(
            ledger=ledger,
            column=column,
            name=name + ledger.suffix,
            verb=verb,
            partner_noun=noun(partner) if partner in graph.node_types.categories else "partner",
            rows=by_time.take(_sorting_order(places)[: starts[-1]] // len(ends)),
            starts=starts,
        )

    return in_threads(lambda part: role(*part), parts)


def _sorting_order(keys: Positions) -> Positions:
    """A stable argsort of integers that leave room for their places in 63 bits, and several times faster."""
    bits = len(keys).bit_length()
    packed = keys.astype(np.int64)
    packed <<= bits
    packed |= np.arange(len(keys), dtype=np.int32)
    packed.sort()
    packed &= 2**bits - 1
    return packed


def _time_order(ledger: Ledger) -> Positions:
    time = ledger.time
    if time is None or (time[1:] >= time[:-1]).all() or np.isnan(time).all():
        return np.arange(len(ledger.rows), dtype=np.int32)
    first, ticks = np.nanmin(time), 2.0 ** (61 - len(time).bit_length())
    shares = (time - first) / (np.nanmax(time) - first or 1)
    return _sorting_order((np.nan_to_num(shares, nan=2) * ticks).astype(np.int64)).astype(np.int32)
