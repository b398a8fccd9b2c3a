"""Figures 3 to 6 of the paper, from the benchmark's results."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from dualsvdae.views.comparison import line_style
from dualsvdae.views.style import ATTRIBUTE, CHOSEN, NORMAL, STRUCTURE

METRICS = {"auc": STRUCTURE, "ap": ATTRIBUTE}


def class_figure(found: pd.DataFrame) -> go.Figure:
    """Figure 3: each class as the normal one, with the standard deviation over seeds."""
    graphs = dict(list(found.groupby("graph", sort=False)))
    widths = [rows["class"].nunique() for rows in graphs.values()]
    plot = _panels([name.capitalize() for name in graphs], 420, column_widths=widths, shared_yaxes=True)
    for column, rows in enumerate(graphs.values(), 1):
        for metric, colour in METRICS.items():
            figures = 100 * rows.groupby("class")[metric].agg(["mean", "std"])
            bars = go.Bar(
                x=figures.index, y=figures["mean"], error_y={"array": figures["std"], "thickness": 1}
            )
            plot.add_trace(
                bars.update(name=metric.upper(), marker_color=colour, showlegend=column == 1), 1, column
            )
    plot.update_xaxes(type="category", title_text="Normal class").update_yaxes(range=[0, 101])
    return plot.update_layout(yaxis_title_text="Per cent")


def beta_figure(found: pd.DataFrame) -> go.Figure:
    """Figure 4: the mean over the classes at each β."""
    plot = _panels([metric.upper() for metric in METRICS], 380, shared_yaxes=True)
    for number, (graph, rows) in enumerate(found.groupby("graph", sort=False)):
        for column, metric in enumerate(METRICS, 1):
            means = 100 * rows.groupby("beta")[metric].mean()
            line = go.Scatter(x=means.index, y=means, mode="lines+markers", line=line_style(6 * number))
            plot.add_trace(line.update(name=str(graph).capitalize(), showlegend=column == 1), 1, column)
    plot.update_xaxes(title_text="β: 0 is structure alone, 1 attributes alone")
    return plot.update_layout(yaxis_title_text="Per cent")


def maps_figure(found: pd.DataFrame) -> go.Figure:
    """Figure 5: a row a method, a column a normal class."""
    methods, classes = (list(found[name].unique()) for name in ("map", "class"))
    titles = [name.replace("_", "<br>") for name in classes]
    plot = _panels(titles, 100 + 165 * len(methods), len(methods), vertical_spacing=0.02)
    for number, one in enumerate(found.to_dict("records")):
        place = methods.index(one["map"]) + 1, classes.index(one["class"]) + 1
        for name, colour, symbol in ("normal", NORMAL, "circle"), ("anomalous", CHOSEN, "x"):
            x, y = np.transpose(one[name])
            points = go.Scatter(
                x=x, y=y, mode="markers", marker={"color": colour, "symbol": symbol, "size": 4}
            )
            plot.add_trace(points.update(name=name.capitalize(), showlegend=number == 0), *place)
        plot.update_yaxes(title_text=one["map"].replace(", ", ",<br>"), row=place[0], col=1)
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False, "showline": True, "mirror": True}
    return plot.update_xaxes(**bare, linecolor="#CCC").update_yaxes(**bare, linecolor="#CCC")


def learning_figure(found: pd.DataFrame) -> go.Figure:
    """Figure 6: the first graph's training loss with the first seed, for each normal class."""
    graph = found["graph"].iloc[0]
    plot = _panels([graph.capitalize()], 380)
    first = found[found["graph"] == graph].drop_duplicates("class")
    for number, (name, loss) in enumerate(zip(first["class"], first["loss"], strict=True)):
        plot.add_scatter(x=np.arange(len(loss)) + 1, y=loss, name=name, mode="lines", line=line_style(number))
    return plot.update_xaxes(title_text="Epoch").update_yaxes(title_text="Training loss")


def _panels(titles: list[str], height: int, rows: int = 1, **options: Any) -> go.Figure:
    plot = make_subplots(rows, len(titles), subplot_titles=titles, horizontal_spacing=0.015, **options)
    margin = {"l": 70, "r": 10, "t": 50, "b": 10}
    plot.update_layout(template="plotly_white", height=height, margin=margin, legend_itemsizing="constant")
    return plot.update_annotations(font_size=13)
