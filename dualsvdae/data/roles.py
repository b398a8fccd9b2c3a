"""What the user may say about their tables. Whatever they leave unsaid is guessed."""

# ruff: noqa: RUF009  (`_option` is `dataclasses.field`)

from dataclasses import dataclass, field
from typing import Any, Literal

DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal["point", "comma"]


def _option(explanation: str, default: object = None) -> Any:
    return field(default=default, metadata={"help": explanation})


@dataclass(frozen=True, kw_only=True)
class Roles:
    """None means "guess". For `key`, `label`, `time` and `amount`, "" means "there is no such column";
    without a key, the edges refer to node rows by their number.

    Each field's `metadata["help"]` explains it. `Roles(**json.loads(json.dumps(asdict(roles))))` is `roles`.
    """

    edge_table: str | None = _option("The file or sheet that lists the edges.")
    source: str | None = _option("The edge column that says where an edge starts.")
    target: str | None = _option("The edge column that says where an edge ends.")
    key: str | None = _option("The node column that the edges refer to.")
    label: str | None = _option("The node column with known classes, used only for evaluation.")
    time: str | None = _option("The edge column that says when it happened.")
    amount: str | None = _option("The edge column that says how much.")
    directed: bool | None = _option("Whether an edge from A to B differs from one from B to A.")
    bipartite: bool | None = _option(
        "Whether source 7 and target 7 are two nodes, like a user and a product."
    )
    include: tuple[str, ...] = _option("Node columns to use although they would be left out.", ())
    exclude: tuple[str, ...] = _option("Columns or features to leave out.", ())
    dates: DateOrder | None = _option("How to read a date such as 01/02/2024.")
    decimal: DecimalMark | None = _option("The decimal mark in a number such as 1,234.")
    header: bool | None = _option("Whether a first row that could be either names the columns or is data.")
    encoding: str | None = _option("The encoding of text files, such as utf-8 or cp1251.")

    def __post_init__(self) -> None:
        for name in "include", "exclude":
            given = getattr(self, name) or ()
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
