"""Figures of how well models do, and of what they are made of."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from helpers.evaluation.intervals import Interval
from helpers.evaluation.metrics import CHANCE, METRIC_NAMES, auc
from helpers.evaluation.results import Evaluation
from helpers.models.transforms import settled
from helpers.report.theme import BLUE, GREY, VERMILION, new_figure, protocol_colour


def protocol_figure(evaluation: Evaluation) -> Figure:
    """Each arm's mean and interval, against chance."""
    metric = next(iter(evaluation.values())).metric
    label = f"{METRIC_NAMES[metric]} with 95% interval (dashed: chance)"
    return interval_figure(evaluation.intervals(), label, reference=CHANCE[metric])


def interval_figure(intervals: Mapping[str, Interval], label: str, *, reference: float) -> Figure:
    figure, ax = new_figure(7.5, 0.36 * len(intervals) + 0.9)
    draw_intervals(ax, intervals, reference=reference)
    ax.set_xlabel(label)
    return figure


def draw_intervals(
    ax: Axes, intervals: Mapping[str, Interval], *, reference: float, lacking: str = "not estimable"
) -> None:
    """A forest plot, with the numbers at the right and protocols in their own colours."""
    for row, (name, interval) in enumerate(intervals.items()):
        colour = protocol_colour(name)
        ax.plot([interval.low, interval.high], [row, row], color=colour, lw=2)
        ax.plot(interval.estimate, row, "o", color=colour)
        at_right = ax.get_yaxis_transform()
        text = lacking if np.isnan(interval.estimate) else f"{interval:z.2f}"
        ax.text(1.02, row, text, transform=at_right, va="center", fontsize=8)
    ax.axvline(reference, color=GREY, ls="--", lw=1, zorder=0)
    ax.set_yticks(range(len(intervals)), [fill(name, 44) for name in intervals])
    ax.set_ylim(len(intervals) - 0.5, -0.5)


def roc_figure(curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """A curve for each (event, score) pair. Pool several splits by percentile, not by score."""
    figure, ax = new_figure(5.2, 5.0)
    ax.plot([0, 1], [0, 1], color=GREY, ls="--", lw=1)
    for name, (event, score) in curves.items():
        event, score = np.asarray(event, dtype=bool), settled(np.asarray(score, dtype=float))
        area = auc(event, score)
        if np.isnan(area):
            ax.plot([], [], " ", label=f"{name}: one outcome only")
        else:
            ax.plot(*roc_curve(event, score)[:2], label=f"{name}: AUC {area:.2f}")
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    figure.legend(loc="outside lower center", fontsize=8)
    return figure


def bar_figure(values: pd.Series, label: str, *, limit: int = 25) -> Figure:
    """The largest coefficients or shares as bars; positive ones are vermilion if any is not."""
    size = pd.Series(settled(values.abs().to_numpy()), values.index)
    largest = size.sort_index().sort_values(ascending=False, kind="stable").index[:limit]
    shown = values[largest].sort_values(kind="stable")
    figure, ax = new_figure(6.5, 0.22 * len(shown) + 1.1)
    if shown.empty:
        ax.text(0.5, 0.5, "The model is empty: no term has a weight.", ha="center")
        ax.set_axis_off()
        return figure
    raising = VERMILION if (shown < 0).any() else BLUE
    ax.barh(range(len(shown)), shown, color=[raising if x > 0 else BLUE for x in shown])
    ax.set_yticks(range(len(shown)), [fill(str(name), 50) for name in shown.index])
    ax.axvline(0, color=GREY, lw=1)
    cut = f" (the largest {limit} of {len(values):,})" if len(values) > limit else ""
    ax.set(xlabel=label + cut, ylim=(-0.6, len(shown) - 0.4))
    return figure
