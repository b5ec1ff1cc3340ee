"""Figures of a search for the best model or cut-off, and of what that search finds in noise."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.evaluation.intervals import p_text
from helpers.evaluation.permutation import PermutationTest
from helpers.report.theme import BLUE, GREY, VERMILION, new_figure


def search_figure(tried: pd.Series, chosen: float) -> Figure:
    """A statistic against the values tried, with the winner marked. Their names label the axes."""
    figure, ax = new_figure(5.5, 3.0)
    ax.plot(tried.index, tried, "o-", color=BLUE, ms=3, lw=1)
    if chosen in tried.index:
        ax.plot(chosen, tried[chosen], "o", color=VERMILION, ms=8, label=f"Chosen: {chosen:.3g}")
        ax.legend()
    else:
        ax.text(0.5, 0.5, "Nothing to choose from", ha="center", transform=ax.transAxes)
    ax.set(xlabel=tried.index.name, ylabel=tried.name)
    return figure


def permutation_figure(test: PermutationTest, label: str) -> Figure:
    """The shuffles' best statistics, with the observed one marked."""
    figure, ax = new_figure(6.0, 3.0)
    found = test.shuffled[~np.isnan(test.shuffled)]
    none = len(test.shuffled) - len(found)
    shuffled = f"Shuffled outcomes ({none} more found no cut)" if none else "Shuffled outcomes"
    ax.hist(found, bins=25, color=GREY, label=shuffled)
    if not np.isnan(test.observed):
        ax.axvline(test.observed, color=VERMILION, lw=2, label=f"Observed: {p_text(test.p)}")
    ax.set(xlabel=label, ylabel="Shuffles")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
