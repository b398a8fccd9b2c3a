"""Which columns of the edges say when, how much, in which currency and which way."""

import re
from collections.abc import Mapping
from itertools import product

import numpy as np
import pyarrow.compute as pc

from dualsvdae.data import vocabulary as words
from dualsvdae.data.cells import text
from dualsvdae.data.schema.candidates import Candidate, count_rows
from dualsvdae.data.schema.endpoints import FEW, are_twins
from dualsvdae.data.schema.inference import Finding
from dualsvdae.data.schema.parsing import parse, parse_date_parts
from dualsvdae.data.tables import AmbiguousInputError, sample
from dualsvdae.data.vocabulary import says, word_set
from dualsvdae.errors import GraphInputError
from dualsvdae.schema import ROLE_KINDS, ColumnRole

TIME_OF_DAY = r"^(?P<hour>\d\d?):(?P<minute>\d\d):?(?P<second>[\d.]*) ?(?P<half>[AaPp]?)\.?[Mm]?\.?$"
_DIRECTION = re.compile(r"(?i)d[rb]?[\W_]*cr?$|direction")
_SYMBOL = re.compile(r"(?i)(token|ticker)?[\W_]*symbol")  # other symbols are payment references
_REFUNDS = 0.2  # a larger share of negative amounts is no longer the exception
_BOTH = 0.05  # of the rows may fill both a Debit and a Credit, as totals and corrections do
_IMPOSSIBLE = 0.05  # of dates in parts may be no dates, such as 31 November
_CALENDAR = word_set("year month day")
_SENDING = words.SOURCE - word_set("source src from u head start out")  # which undirected edges have too
_UNITS = word_set("usd eur gbp eth btc cents wei sec secs seconds ms in out")
_AFTERWARDS = word_set("updated modified loaded ingested")
_FIXED_CURRENCY = _UNITS & words.MONEY
_AMOUNTS = words.MONEY, word_set("value weight"), words.AMOUNT - {"count"}, words.AMOUNT  # the best first


class Flows:
    """Gives `roles` to the columns that are `given` one, and guesses the other roles among the `free`."""

    def __init__(
        self,
        source: Candidate,
        target: Candidate,
        findings: Mapping[str, Finding],
        free: list[str],
        given: Mapping[str, str | None],
        statement: bool | None,
    ) -> None:
        self.source, self.target, self.table = source, target, source.table
        self.findings, self.given = findings, given
        self.free = [name for name in free if name not in given.values()]
        self.rows = sample(self.table.data.select(list(findings)))
        self.roles: dict[str, ColumnRole] = {}
        time = self._take("time", self._times())
        parts = self._month_and_day(time)
        in_parts = self._take("month", parts[:1]) and self._take("day", parts[1:])
        if in_parts or (time and findings[time].type.kind == "date" and self._is_whole(time)):
            self._take("time of day", self._times_of_day())
        halves = self._halves(given.get("amount"))
        amount = self._take("amount", halves[:1] or self._amounts())
        if amount:
            self._take("amount in", halves[1:])
        currency = self._take("currency", self._currencies(amount))
        self.pays = bool(amount and (currency or findings[amount].currencies or self._is_money(amount, time)))
        self.statement = statement is not False and self._is_statement(amount, bool(statement))

    def _take(self, role: ColumnRole, guesses: list[str]) -> str:
        if (name := self.given.get(role)) is None:
            name = guesses[0] if guesses else ""
        if not name:
            return ""
        where = f"Column {name!r} of {self.table.name}"
        if name not in self.findings or name in self.roles:
            raise GraphInputError(f"{where} already has another role. Choose another {role}.")
        if role in ROLE_KINDS and self.findings[name].type.kind not in ROLE_KINDS[role]:
            raise GraphInputError(
                f"{where} does not hold {'s or '.join(ROLE_KINDS[role])}s. Choose another {role}."
            )
        self.roles[name] = role
        self.free = [other for other in self.free if other != name]
        return name

    def _of_kind(self, kind: str) -> list[str]:
        return [name for name in self.free if self.findings[name].type.kind == kind]

    def _figures(self, name: str) -> np.ndarray:
        return np.asarray(parse(self.findings[name].type, self.rows[name]).figures)

    def _is_whole(self, name: str) -> bool:
        return not np.nansum(self._figures(name) % 1)

    def _times_of_day(self) -> list[str]:
        """To the second they hardly repeat, so they may have been left out as identifiers."""
        taken = {*self.given.values(), *self.table.declared.exclude, *self.table.left_out}
        names = [
            x for x, found in self.findings.items() if x in self.free or (found.reason and x not in taken)
        ]
        return [x for x in names if pc.all(pc.match_substring_regex(text(self.rows[x]), TIME_OF_DAY)).as_py()]

    def _month_and_day(self, year: str) -> list[str]:
        """The columns that make dates with this one, as tx_month and tx_day do with tx_year."""
        if "year" not in (said := words.words(year)):
            return []
        named = {words.words(name): name for name in self.free}
        parts = [named.get(tuple(unit if x == "year" else x for x in said), "") for unit in ("month", "day")]
        if not all(parts):
            return []
        dates = parse_date_parts(*self.rows.select([year, *parts]).columns)
        return parts if dates.unparsed < _IMPOSSIBLE * (len(self.rows) - dates.missing) else []

    def _times(self) -> list[str]:
        """Dates, the finest first; a date's year; numbers named like a time; a bare list's rising first."""
        steps = [
            x for x in self._of_kind("number") if not self.findings[x].constant and len(words.words(x)) < 3
        ]
        named = [
            x for x in steps if says(x, words.TIME - _CALENDAR | {"start", "t"}) and not says(x, words.AMOUNT)
        ]
        if len(parts := [name for name in steps if says(name, _CALENDAR)]) == 1:
            named += parts
        if not self.table.headed:
            named += [
                x for x in self.table.columns[:1] if x in steps and (np.diff(self._figures(x)) >= 0).all()
            ]
        dates = sorted(self._of_kind("date"), key=lambda x: (says(x, _AFTERWARDS), self._is_whole(x)))
        years = [name for name in self._of_kind("number") if self._month_and_day(name)]
        return [name for name in dates + years + named if _dates_the_row(name)]

    def _numbers(self) -> list[str]:
        never = words.NO_AMOUNT | words.DETAIL - {"currency"} | words.TIME
        return [x for x in self._of_kind("number") if not (says(x, never) or words.names_id(x))]

    def _amounts(self) -> list[str]:
        """Numbers named like money, then like a weight, the plainest name first; or else the only number."""
        ranks = {}
        numbers = [x for x in self._numbers() if says(x, words.MONEY) or not self.findings[x].constant]
        for name in numbers:
            parts = words.words(name)
            last = next((word for word in reversed(parts) if word not in _UNITS), " ".join(parts[-1:]))
            signs = [says(name, words.AMT), *(last in some for some in _AMOUNTS), says(name, _FIXED_CURRENCY)]
            if any(signs) or self.findings[name].currencies:
                ranks[name] = (
                    [not x for x in signs],
                    says(name, words.INFLOW),
                    len(parts),
                    "total" not in parts,
                )
        if ranks:
            return sorted(ranks, key=lambda name: ranks[name])
        if len(numbers) > 1 and self.table.headed:
            return []
        numbers = [x for x in numbers if x.casefold() not in words.PARTIES]
        return [x for x in numbers if not np.isin(self._figures(x), (0, 1)).all()]  # unlike a yes or no

    def _halves(self, given: str | None) -> list[str]:
        """Columns such as Debit and Credit, of which a row fills one."""
        numbers = self._numbers()
        if given and given in self.findings and self.findings[given].type.kind == "number":
            numbers.append(given)
        for pair in product(*([x for x in numbers if says(x, way)] for way in (words.OUTFLOW, words.INFLOW))):
            out, into = (np.nan_to_num(self._figures(name)) != 0 for name in pair)
            if given in (None, *pair) and (out & into).sum() < _BOTH * (out | into).sum():
                return list(pair)
        return []

    def _currencies(self, amount: str) -> list[str]:
        """The one on the amount's own side, and then the nearest. An amount_usd needs none."""
        if not amount or says(amount, _FIXED_CURRENCY):
            return []
        place, side = self.table.columns.index, says(amount, words.TARGET)
        on_chain = all(cell.startswith("0x") for cell in self.source.filled)  # elsewhere a token is a card
        categories = [x for x in self._of_kind("category") if not says(x, words.NO_AMOUNT)]
        named = {x for x in categories if says(x, words.CURRENCY) or _SYMBOL.fullmatch(x)}
        found = [x for x in categories if x in named or (on_chain and says(x, word_set("token")))]
        return sorted(
            found,
            key=lambda x: (
                x not in named,
                says(x, words.TARGET) != side,
                abs(place(x) - place(amount) - 0.5),
            ),
        )

    def _is_money(self, amount: str, time: str) -> bool:
        """A "value" is money in a log of events or between wallets, and otherwise a weight."""
        if says(amount, word_set("value")):
            return bool(time) or self.source.spelling == "lower case" or says(self.source.name, _SENDING)
        return says(amount, words.MONEY) or (says(amount, words.OUTFLOW) and not says(amount, words.AMOUNT))

    def _is_statement(self, amount: str, said: bool) -> bool:
        """Whether the rows are one party's own. Ends such as "from" and "to" already say which way."""
        if not said and (self.source.leaning or not self.table.headed or are_twins(self.source, self.target)):
            return False
        if "amount in" in self.roles.values():
            return True
        own = said or self.target.noun not in words.THING  # a "Debit" beside a merchant may be a kind of card
        markers = [x for x in self.free if not says(x, words.THING) and (own or _DIRECTION.search(x))]
        shares = {name: share for name in markers if (share := self._share_that_says_the_way(name))}
        if self._take("direction", [name for name in shares if shares[name] == 1 or said]):
            return True
        if said and not amount:
            raise GraphInputError(f"{self.table.name} has no amount to be a statement of. Choose its amount.")
        negative = (self._figures(amount) < 0).mean() if self.pays else 0
        if said or negative >= (_REFUNDS if own else 0.5):
            return True
        if own and (negative or shares) and says(self.target.name, word_set("counter counterparty")):
            sign = (
                f"some values of {next(iter(shares))!r} say which way"
                if shares
                else f"a few values of {amount!r} are negative"
            )
            raise AmbiguousInputError(
                f"In {self.table.name}, {sign}. Say whether this is a statement of {self.source.name!r}, "
                "where credits and positive amounts come in, or a list of its payments.",
                "statement",
                (True, False),
            )
        return False

    def _share_that_says_the_way(self, name: str) -> float:
        """Of a column's few values, provided that they say both ways or its name says what they mean."""
        if len(distinct := self.rows[name].drop_null().unique()) > FEW:
            return 0
        cells = {str(cell).lower() for cell in distinct.to_pylist()}
        enough = any if _DIRECTION.search(name) else all
        marks = (cells & {*out, *into} for out, into in words.WAYS if enough((cells & out, cells & into)))
        return len(next(marks, ())) / max(len(cells), 1)


def _dates_the_row(name: str) -> bool:
    """True for "created_at", but not for "account_created" or "dob"."""
    if says(name, word_set("created")) and not says(name, words.ACTOR):
        return True
    return not says(name, words.NOT_AN_EVENT)


def direction_and_repeats(source: Candidate, target: Candidate) -> tuple[bool, bool]:
    """Whether plain edges seem directed, and whether any repeat, by looking up a sample among all rows.

    Edges listed all one way, or all both ways, are undirected unless their names say otherwise.
    """
    pairs = {(a, b) for a, b in zip(source.cells, target.cells, strict=True) if a and b and a != b}
    seen = count_rows(source, target, pairs)
    mutual = sum((b, a) in seen for a, b in pairs)
    directed = mutual < len(pairs) and (mutual > 0 or says(source.name, _SENDING))
    return directed, any(seen[pair] > 1 for pair in pairs)
