"""Which column of a node table the edges refer to, judged by the values that they share."""

import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.data.cells import joined
from dualsvdae.data.schema.candidates import Candidate, all_values, among_any, normalise_ids
from dualsvdae.data.schema.matching import named_after
from dualsvdae.data.tables import AmbiguousInputError, Table, listed
from dualsvdae.data.vocabulary import AMOUNT, DETAIL, OBJECT, says, word_set, words
from dualsvdae.errors import GraphInputError

_WEAK = AMOUNT | {"index", "unnamed"}
_OTHER_THINGS = DETAIL | OBJECT | {"district", "region", "department"}
_DAY = word_set("calendar date day datum fecha")
_COVERS = 0.9  # of an id column, which may name a few nodes that have no row
_FITS = 0.4  # the share of the edges' ids that makes a column a key whatever its name


def possible_keys(columns: list[Candidate]) -> list[Candidate]:
    """The columns that could tell a table's rows apart. A likely key may list a node about three times."""
    distinct = [x for x in columns if x.unique > (0.3 if x.names_thing or x.place == 0 else 0.7)]
    return [x for x in distinct if x.names_thing or not (x.names_measure or (x.measured and x.place))]


def mark_matches(ends: list[Candidate], columns: list[Candidate]) -> None:
    """Note on each possible end how well some key among the columns of another table covers it."""
    if ends := [end for end in ends if end.values and not (end.measured or end.names_measure)]:
        for key in possible_keys(columns):
            found = key.among(all_values(ends))
            for end in ends:
                end.matched = max(end.matched, len(end.values & found) / len(end.values))


def find_key(
    table: Table, columns: list[Candidate], ids: list[Candidate], optional: bool
) -> Candidate | int | None:
    """The key of a node table, or the id of its first row if the edges' `ids` count its rows.

    None is for an `optional` table that has nothing to do with the edges.
    """
    chosen = [column for column in columns if column.name == table.declared.key]
    if chosen and table.holds == "nodes":
        return chosen[0]
    if not len(table.data):
        if optional:
            return None
        raise GraphInputError(f"{table.name} has a header but no rows. Export it again, or leave it out.")
    if table.declared.key == "":
        if (first := _first_row(table, ids)) is None and not optional:
            raise GraphInputError(
                f"The edges do not use the row numbers of {table.name}. Choose its key column."
            )
        return first

    keys = chosen or possible_keys(columns)
    fitting = [x for x in _fitting(keys, ids, bool(chosen)) if chosen or not _counts_others(x, ids)]
    if len(fitting) == 1:
        return fitting[0]
    if names := [key.name for key in fitting]:
        message = f"In {table.name}, any of {listed(names)} could be the id that the edges use. Choose one."
        raise AmbiguousInputError(message, "key", names)
    first = _first_row(table, ids)
    if first is not None and not chosen and (ids[0].table.bare or not _has_own_key(columns, keys)):
        return first
    if optional and not chosen:
        return None
    if not chosen and (many := _fitting([x for x in columns if x.names_thing and x not in keys], ids, False)):
        raise GraphInputError(
            f"{table.name} has many rows for each {many[0].name!r}, and a node table has one row a node. "
            "Summarise it to one row for each, or leave it out."
        )
    own = next((f", while {x.name!r} has {listed(x.filled[:1])}" for x in keys if x.filled), "")
    where = f"column {chosen[0].name!r}" if chosen else "any column"
    raise AmbiguousInputError(
        f"The ids in {ids[0].table.name} are not in {where} of {table.name}: the edges have ids such as "
        f"{listed(ids[0].filled[:1])}{own}. Write the ids alike in both, with any leading zeros and in the "
        "same letter case, or choose the key column.",
        "key",
        table.columns if first is None else [*table.columns, ""],
    )


def _has_own_key(columns: list[Candidate], keys: list[Candidate]) -> bool:
    """Whether its rows are things with ids, or the days of a calendar, and so are not known by number."""
    calendar = columns[0].unique == 1 and bool(named := words(columns[0].name)) and _DAY.issuperset(named)
    return calendar or any(key.names_thing for key in keys)


def _fitting(keys: list[Candidate], ids: list[Candidate], chosen: bool) -> list[Candidate]:
    """The key that fits best, and any that differ from it and fit as well."""
    values = all_values(ids)
    share = {key: len(key.among(values)) / max(len(values), 1) for key in keys}
    if max(share.values(), default=0) < 0.5:  # the table may describe just a few of the nodes
        for key in (key for key in keys if key.values and (key.place == 0 or key.names_thing)):
            share[key] = max(share[key], 0.5 * len(among_any(ids, key.values)) / len(key.values))
    # The shared values decide, then a row for each. Names and places only break ties.
    scores = {
        key: share[key]
        + 0.3 * key.unique
        + 0.03 * key.names_thing
        + 0.02 * (key.table.headed and any(key.name.casefold() in x.name.casefold() for x in ids))
        + 0.02 * (not key.table.headed and key.place == 0)
        - 0.1 * says(key.name, _WEAK)
        for key in keys
        if share[key] >= _FITS or (share[key] > 0 and (chosen or key.names_thing))
    }
    if not scores:
        return []
    best = max(scores, key=lambda key: scores[key])
    return [x for x in scores if x is best or (scores[best] - scores[x] < 0.001 and x.cells != best.cells)]


def _counts_others(key: Candidate, ids: list[Candidate]) -> bool:
    """Whether it numbers things that no edge names, as in a sheet of branches beside the accounts.

    Any two counts from 1 share values, so a count that is named for another thing must cover an id column.
    """
    table = key.table
    if not (table.optional and table.headed and key.numeric) or _is_named_for(key, ids):
        return False
    covered = max(len(key.among(x.values)) / max(len(x.values), 1) for x in ids)
    foreign = bool(key.noun) and key.party is None
    if key.span[1] - key.span[0] < len(table.data):
        return covered < _COVERS and (foreign or bool(named_after(table, _OTHER_THINGS)))
    return covered < _FITS and foreign


def _is_named_for(key: Candidate, ids: list[Candidate]) -> bool:
    ours = {key.noun, named_after(key.table), key.name.casefold()} - {""}
    return any(column.noun in ours or column.name.casefold() in ours for column in ids)


def serves_edges(key: Candidate, ids: list[Candidate], others: list[Candidate]) -> bool:
    """False if the key meets the edges' ids only by counting from 1 too, and is one of the `others`' own.

    Such is that of the customers whom a table of accounts names, or that of the transactions themselves.
    """
    table = key.table
    if table.holds or table.declared.key or not (table.headed and key.numeric) or _is_named_for(key, ids):
        return True
    for column in (x for x in others if x.name.casefold() == key.name.casefold()):
        as_nodes = among_any(ids, key.values)
        if (key.noun and column.unique < 1) or len(column.among(key.values)) > 2 * len(as_nodes):
            problem = (
                f"{table.name} describes the {column.name!r} of {column.table.name}, which are no nodes. "
                "Join the two tables first, or choose it as the key."
            )
            if not table.optional:
                raise GraphInputError(problem)
            table.notes.append(problem)
            return False
    return True


def _first_row(table: Table, ids: list[Candidate]) -> int | None:
    """0 or 1, if the edges' ids could be this table's row numbers counted from there."""
    try:
        numbers = joined([normalise_ids(x.table.data[x.name], x.spelling).cast(pa.int64()) for x in ids])
    except pa.ArrowInvalid:
        return None
    low, high = (bound.as_py() for bound in pc.min_max(numbers).values())
    rows = len(table.data)
    if high is None or not rows / 2 - 1 <= high <= rows or low < (high == rows):
        return None
    return int(high == rows)
