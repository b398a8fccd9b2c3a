"""Tables and plots of a comparison of methods, settings or runs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dualsvdae.views.style import (
    ATTRIBUTE,
    CHOSEN,
    FLAGGED,
    GUIDE,
    NORMAL,
    STRUCTURE,
    figure,
    literal,
    shorten,
)

COLOURS = (STRUCTURE, ATTRIBUTE, CHOSEN, "#C9A100", GUIDE)  # with three dashes, fifteen lines stay apart
DASHES = ("solid", "dash", "dot")
SCALE = [[0, "#E8F1FA"], [1, "#174E7F"]]
MOST_POINTS = 2000


def line_style(number: int) -> dict[str, str]:
    return {"color": COLOURS[number % len(COLOURS)], "dash": DASHES[number // len(COLOURS) % len(DASHES)]}


def summary(rows: pd.DataFrame, figures: Mapping[str, str]) -> pd.DataFrame:
    """A row a method, best first: each figure in per cent, with the spread of its mean over the seeds."""
    figures = {name: title for name, title in figures.items() if name in rows}
    seeds = (100 * rows.groupby(["method", "seed"], sort=False)[list(figures)].mean()).groupby(
        "method", sort=False
    )
    methods = rows.groupby("method", sort=False)
    table = seeds.mean().round(1).rename(columns=figures)
    if (spread := seeds["auc"].std()).notna().any():
        table.insert(1, "± sd", spread.round(1))
    table = table.assign(fits=methods.size(), seconds=methods["seconds"].mean().round(1))
    return table.sort_values(figures["auc"], ascending=False, kind="stable").reset_index()


def curves_figure(rows: pd.DataFrame, curve: str) -> go.Figure:
    """ROC ("roc") or precision-recall ("pr") curves of each method's first split."""
    first = rows.drop_duplicates("method")
    plot = figure(*{"roc": ("False-alarm rate", "Recall"), "pr": ("Recall", "Precision")}[curve], 440)
    for number, (method, (x, y)) in enumerate(zip(first["method"], first[curve], strict=True)):
        plot.add_scatter(
            x=x, y=y, name=method, mode="lines", line={**line_style(number), "width": 1.5 if number else 3.5}
        )
    chance = [0, 1] if curve == "roc" else [first["chance"].iloc[0]] * 2
    plot.add_scatter(x=[0, 1], y=chance, name="Chance", mode="lines", line={"color": GUIDE, "width": 0.7})
    plot.update_traces(hovertemplate="%{fullData.name}: %{x:.2f}, %{y:.2f}<extra></extra>")
    return plot.update_xaxes(range=[-0.02, 1.02]).update_yaxes(range=[-0.03, 1.04])


def classes_figure(rows: pd.DataFrame) -> go.Figure:
    table = rows.pivot_table("auc", "method", "class", sort=False)
    plot = _heat_map(table.rename(columns=literal), "Normal class", "", "AUC")
    return plot.update_layout(height=130 + 30 * len(table))


def beta_figure(rows: pd.DataFrame) -> go.Figure:
    rows = rows.assign(beta=[settings.beta for settings in rows["settings"]]).sort_values("beta")
    plot = figure("β: 0 is structure alone, 1 attributes alone", "AUC (%)", 320)
    for column, name, style in ("validation_auc", "Validation nodes", 0), ("auc", "Test nodes", 6):
        plot.add_scatter(
            x=rows["beta"], y=100 * rows[column], name=name, mode="lines+markers", line=line_style(style)
        )
    return plot.update_xaxes(range=[-0.03, 1.03])


def mu_figure(rows: pd.DataFrame) -> go.Figure:
    axes = {name: [f"{getattr(one, name):g}" for one in rows["settings"]] for name in ("mu_a", "mu_s")}
    table = rows.assign(**axes).pivot_table("validation_auc", "mu_s", "mu_a")
    return (
        _heat_map(table, "μ_a", "μ_s", "Validation AUC")
        .update_layout(height=320)
        .update_yaxes(autorange=True)
    )


def agreement_figure(shares: pd.DataFrame) -> go.Figure:
    plot = _heat_map(shares, "", "", "In common").update_traces(zmin=0, zmax=100, texttemplate="%{z:.0f}")
    return plot.update_layout(height=190 + 32 * len(shares))


def ranks_figure(nodes: pd.DataFrame) -> go.Figure:
    """Each flagged node's rank in one run against its rank in the other."""
    nodes = nodes.dropna()
    nodes = nodes.iloc[:: len(nodes) // MOST_POINTS + 1]
    plot = figure("Rank in A (log scale)", "Rank in B (log scale)", 380)
    last = max(np.max(nodes[["rank in A", "rank in B"]].to_numpy(float), initial=0), 2)
    plot.add_scatter(
        x=[1, last], y=[1, last], mode="lines", line={"color": GUIDE, "width": 1}, name="Same rank"
    )
    for by, colour, symbol in (
        ("both", FLAGGED, "diamond"),
        ("A only", NORMAL, "triangle-up"),
        ("B only", ATTRIBUTE, "square"),
    ):
        some = nodes[nodes["flagged by"] == by]
        plot.add_scatter(
            x=some["rank in A"].to_numpy(int),
            y=some["rank in B"].to_numpy(int),
            name=f"Flagged by {by}",
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 8},
            text=[literal(shorten(node, 60)) for node in some["node"]],
            hovertemplate="%{text}: from %{x:,} to %{y:,}<extra></extra>",
        )
    return plot.update_xaxes(type="log", dtick=1).update_yaxes(type="log", dtick=1)


def _heat_map(shares: pd.DataFrame, x_title: str, y_title: str, what: str) -> go.Figure:
    plot = figure(x_title, y_title).add_heatmap(
        x=list(shares.columns),
        y=list(shares.index),
        z=(100 * shares).astype(object).where(shares.notna(), None).to_numpy().tolist(),
        colorscale=SCALE,
        colorbar={"title": {"text": f"{what} (%)", "side": "right"}, "thickness": 12},
        texttemplate="%{z:.1f}",
        hovertemplate="%{y} and %{x}: %{z:.1f} %<extra></extra>",
        hoverongaps=False,
        xgap=2,
        ygap=2,
    )
    axis = {"type": "category", "showgrid": False}
    return plot.update_layout(xaxis=axis, yaxis=axis | {"autorange": "reversed"})
