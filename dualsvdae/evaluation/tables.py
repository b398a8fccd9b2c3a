"""Figures over seeds, as Markdown."""

from collections.abc import Iterable, Sequence

import pandas as pd

MISSING = "–"


def by_seed(rows: pd.DataFrame, figure: str) -> pd.Series:
    """The mean over the classes for each seed. Empty if a trial lacks the figure, so none is hidden."""
    if figure not in rows or rows[figure].isna().any():
        return pd.Series(dtype=float)
    return rows.groupby("seed")[figure].mean()


def mean_sd(rows: pd.DataFrame, figure: str, scale: float = 100) -> str:
    if "error" in rows and (failed := rows["error"].notna().sum()):
        return f"{failed} of {len(rows)} failed"
    values = scale * by_seed(rows, figure)
    if values.empty:
        return MISSING
    return f"{values.mean():.1f}" + (f" ± {values.std():.1f}" if len(values) > 1 else "")


def markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"### {title}", "", *lines, ""])
