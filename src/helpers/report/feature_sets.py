"""Many models side by side, each under several protocols."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from helpers.evaluation.intervals import Interval
from helpers.report.theme import GREY, new_figure, protocol_colour


def feature_sets_figure(intervals: Mapping[str, Mapping[str, Interval]]) -> Figure:
    """A row a model, from each protocol's intervals for the C-index of the same models."""
    models = list(next(iter(intervals.values())))
    figure, ax = new_figure(7.5, 0.36 * len(models) + 1.2)
    shifts = 0.3 * (np.arange(len(intervals)) - (len(intervals) - 1) / 2)
    for shift, (protocol, by_model) in zip(shifts, intervals.items(), strict=True):
        rows, colour = np.arange(len(models)) + shift, protocol_colour(protocol)
        mean, low, high = np.array([(x.estimate, x.low, x.high) for x in by_model.values()]).T
        ax.hlines(rows, low, high, color=colour, lw=1.5)
        ax.plot(mean, rows, "o", ms=5, color=colour, label=protocol)
    ax.axvline(0.5, color=GREY, ls="--", lw=1, zorder=0)
    ax.set_yticks(range(len(models)), models)
    ax.set(xlabel="Test C-index with 95% interval (dashed: chance)", ylim=(len(models) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=len(intervals))
    return figure
