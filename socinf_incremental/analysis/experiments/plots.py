"""A Plotly figure for each analysis. `write_html` saves one as a page that needs no network."""

import html
from typing import TYPE_CHECKING, Any

import polars as pl
from plotly import graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

if TYPE_CHECKING:
    from .backtest import Backtest
    from .clicks import ClickTest
    from .compare import Comparison
    from .signs.prediction import SignPrediction

_MOST_POINTS = 5_000
_PANELS_ACROSS = 3


def plot_comparison(comparison: "Comparison") -> go.Figure:
    """Influence against popularity, for the leaders by either and a sample of the rest."""
    points = comparison.scores().filter(pl.col("popularity") > 0, pl.col("influence") > 0)
    points = points.sort(pl.min_horizontal("popularity_rank", "influence_rank"))
    rest = points.slice(_MOST_POINTS // 2)
    points = pl.concat(
        [points.head(_MOST_POINTS // 2), rest.sample(min(len(rest), _MOST_POINTS // 2), seed=0)]
    )
    users = comparison.users(points["slot"].to_numpy())
    # Plotly reads tags in labels.
    labels = [html.escape(name or user, quote=False) for user, name in users.iter_rows()]
    figure = go.Figure(go.Scatter(**_axes(points, "popularity", "influence"), text=labels, mode="markers"))
    figure.update_traces(marker={"size": 6, "opacity": 0.6})
    figure.update_xaxes(type="log", title=html.escape(comparison.popularity))
    figure.update_yaxes(type="log", title=html.escape(comparison.influence))
    return _finished(figure, "Influence against popularity, for users with some of both")


def plot_backtest(result: "Backtest") -> go.Figure:
    summary = result.summary.with_columns(pl.col("ranking").map_elements(html.escape, pl.String))
    outcomes, measures = summary["outcome"].unique(maintain_order=True).to_list(), ["top_share", "spearman"]
    figure = make_subplots(
        len(outcomes),
        2,
        shared_yaxes=True,
        row_titles=outcomes,
        column_titles=measures,
        vertical_spacing=0.05,
    )
    for (outcome, measure), rows in summary.group_by("outcome", "measure", maintain_order=True):
        points = go.Scatter(**_axes(rows, "mean", "ranking"), error_x=_bars(rows, "mean"), mode="markers")
        figure.add_trace(points, outcomes.index(outcome) + 1, measures.index(measure) + 1)
    figure.update_traces(marker_color=qualitative.Safe[4]).update_yaxes(autorange="reversed")
    figure.update_layout(showlegend=False, height=200 + 240 * len(outcomes))
    return _finished(figure, "Predicting the next period: means over the cuts, with 95% intervals")


def plot_clicks(result: "ClickTest") -> go.Figure:
    titles = [f"{html.escape(key)}: R² {r2:.2f}" for key, r2 in result.summary.select("ranking", "r2").rows()]
    rows = -(-len(titles) // _PANELS_ACROSS)
    figure = make_subplots(rows, min(len(titles), _PANELS_ACROSS), shared_yaxes=True, subplot_titles=titles)
    for number, bins in enumerate(result.bins.partition_by("ranking")):
        row, column = divmod(number, _PANELS_ACROSS)
        figure.add_trace(go.Scatter(**_axes(bins, "score", "clicks"), mode="markers"), row + 1, column + 1)
    figure.update_xaxes(type="log").update_yaxes(type="log").update_traces(marker_color=qualitative.Safe[4])
    figure.update_layout(showlegend=False, height=200 + 280 * rows)
    return _finished(figure, "99.9th percentile of clicks against the posters' mean score")


def plot_signs(result: "SignPrediction") -> go.Figure:
    summary = result.summary
    tasks, sets = (summary[name].unique(maintain_order=True).to_list() for name in ("task", "features"))
    figure = make_subplots(1, len(tasks), column_titles=tasks)
    for (task, features), rows in summary.group_by("task", "features", maintain_order=True):
        line = go.Scatter(
            **_axes(rows, "training", "accuracy"), error_y=_bars(rows, "accuracy"), name=features
        )
        line.update(line_color=qualitative.Safe[sets.index(features)], legendgroup=features)
        figure.add_trace(line.update(showlegend=task == tasks[0]), 1, tasks.index(task) + 1)
    figure.update_xaxes(title="share of edges used for training", tickformat=".0%")
    return _finished(
        figure.update_yaxes(tickformat=".1%"), "Accuracy on balanced classes, with 95% intervals"
    )


def _axes(rows: pl.DataFrame, x: str, y: str) -> dict[str, list[Any]]:
    return {"x": rows[x].to_list(), "y": rows[y].to_list()}


def _bars(rows: pl.DataFrame, mean: str) -> dict[str, list[Any]]:
    return {
        "array": (rows["high"] - rows[mean]).to_list(),
        "arrayminus": (rows[mean] - rows["low"]).to_list(),
    }


def _finished(figure: go.Figure, title: str) -> go.Figure:
    return figure.update_layout(title=title, template="plotly_white")
