"""Figures for a test that rules a disease out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.evaluation.diagnostic import Confusion
from helpers.report.flow import box
from helpers.report.theme import BLUE, GREY, VERMILION, new_figure, panels
from helpers.studies.endometrial.accuracy import Calls


def components_figure(components: pd.DataFrame, sets: Mapping[str, Calls]) -> Figure:
    """The first two components in each set, or the only one against the outcome."""
    figure, axes = panels([calls.label for calls in sets.values()], height=3.4)
    for ax, calls in zip(axes, sets.values(), strict=True):
        points = components.loc[calls.patients.index]
        several = points.shape[1] > 1
        # The golden ratio spreads one-dimensional points evenly without drawing at random.
        height = (
            points.iloc[:, 1] if several else calls.event + np.arange(len(points)) * 0.618 % 0.5
        )
        for positive, colour, marker in ((False, BLUE, "o"), (True, VERMILION, "^")):
            shown, label = calls.event == positive, "Node-positive" if positive else "Node-negative"
            ax.plot(points.iloc[:, 0][shown], height[shown], marker, c=colour, ms=4, label=label)
        ax.set(xlabel="Component 1", ylabel="Component 2" if several else "")
        if not several:
            ax.set_yticks([])
        if ax is not axes[0]:
            ax.sharex(axes[0])
            ax.sharey(axes[0])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def decision_figure(calls: Calls) -> Figure:
    """The clinical rule first, then the signature for those whom the rule would send to surgery."""
    rule = Confusion.of(calls.event, calls.patients["clinically_high"])
    then = calls.among_clinically_high.confusion
    figure, ax = new_figure(8.0, 3.9)
    ax.set(xlim=(0, 1), ylim=(2.5, -0.5), title=calls.label)
    ax.set_axis_off()
    top, middle = (0.38, 0), (0.62, 1)
    nodes = (
        (top, top, "All patients", calls.event.sum(), (~calls.event).sum()),
        (
            top,
            (0.16, 1),
            "Clinically low risk:\nno dissection",
            rule.false_negative,
            rule.true_negative,
        ),
        (
            top,
            middle,
            "Grade 3, deep invasion or unknown:\napply the signature",
            rule.true_positive,
            rule.false_positive,
        ),
        (
            middle,
            (0.42, 2),
            "Signature low risk:\nno dissection",
            then.false_negative,
            then.true_negative,
        ),
        (
            middle,
            (0.82, 2),
            "Signature high risk:\ndissect the nodes",
            then.true_positive,
            then.false_positive,
        ),
    )
    for parent, place, text, positive, negative in nodes:
        ax.plot(*zip(parent, place, strict=True), color=GREY, zorder=0)
        box(ax, place, f"{text}\nn = {positive + negative}, {positive} node-positive")
    return figure
