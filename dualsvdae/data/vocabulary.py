"""What the words in a column's name suggest. Values have the last word wherever they can."""

import re
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SOURCE = _set(
    "source src from sender send sent payer payor orig origin originator originating start caller debit "
    "debtor citing follower head u out outgoing parent rater buyer borrower quelle von absender origen"
)
TARGET = _set(
    "target tgt trg dst dest destination to receiver recipient receive received payee bene beneficiary end "
    "callee credit creditor cited followed followee following tail v in incoming child counterparty counter "
    "seller lender ziel nach empfänger destino cible"
)
ID = _set("id ids uid uuid guid key identifier index idx unnamed")
CODE = _set("ein ssn iban isbn zip zipcode postcode phone msisdn code nr fips")
NAME = _set("name nickname firstname lastname surname label email mail url site website address addr ip hash")
ITEM = _set(
    "item product movie film book song track merchant shop store business page article asin sku device"
)
ENTITY = ITEM | _set(
    "node vertex account acct acc user customer client person member paper wallet card konto"
)
MONEY = _set("amount amt price sum total paid payment cost usd eur gbp betrag montant importe")
AMOUNT = MONEY | _set("value weight volume quantity qty bytes rating score duration strength count")
DATE = _set("date datetime opened created joined registered born dob datum fecha")
TIME = DATE | _set("time timestamp ts step day year month when at epoch zeit")
DETAIL = _set(
    "type kind category status currency bank branch country city state balance lat lon lng port age"
)
ANOMALY = _set(
    "fraud fraudulent fraudster anomaly anomalous outlier illicit laundering sar suspicious malicious bot "
    "spam spammer abnormal sybil"
)
CLASS = _set("label labels class y target truth gt")
GROUP = _set("group value community cluster club subject")  # what graph files call a node's class
VERDICT = _set("score risk prob probability prediction pred predicted") | ANOMALY | CLASS
SPLIT = _set("mask split fold")
KNOWN = SOURCE | TARGET | ID | CODE | NAME | ENTITY | AMOUNT | TIME | DETAIL | ANOMALY | CLASS | {"is"}


@lru_cache(maxsize=2**16)
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a name: "SrcNodeID2" and "src_nodeid_2" give (src, node, id, 2)."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:200])
    found: list[str] = []
    for word in re.findall(r"[^\W\d_]+|\d+", spaced.lower()):
        halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 1) if word not in KNOWN)
        found += next((pair for pair in halves if KNOWN.issuperset(pair)), [word])
    return tuple(found)


def says(name: str, meaning: frozenset[str]) -> bool:
    return not meaning.isdisjoint(words(name))


def names_id(name: str) -> bool:
    """True for "customer_id", "EIN" and "account number", but not for "id_checks" or "number of cards"."""
    parts = [word for word in words(name) if not word.isdigit()] or [""]
    numbered = parts[-1] in ("no", "num", "number") and (len(parts) == 1 or parts[-2] in ENTITY | CODE)
    return numbered or parts[-1] in ID | CODE or (parts[0] == "id" and parts[-1] in ENTITY)
