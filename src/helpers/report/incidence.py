"""Figures of competing risks: cumulative incidence, and the AUC over time."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from helpers.evaluation.time_dependent_auc import TimeDependentAuc
from helpers.report.theme import BLUE, GREEN, GREY, PALETTE, VERMILION, panels


def incidence_figure(incidence: pd.DataFrame, unit: str) -> Figure:
    """For each cause, its incidence beside the naive estimate; then the causes stacked."""
    causes = list(incidence.index.unique("cause"))
    titles = [cause[:1].upper() + cause[1:] for cause in causes]
    figure, axes = panels([*titles, "Either first event"])
    for ax, cause in zip(axes, causes, strict=False):
        curve = incidence.loc[cause]
        low, high = (curve["incidence"] + z * curve["se"] for z in (-1.96, 1.96))
        ax.fill_between(curve.index, low, high, step="post", color=BLUE, alpha=0.15, lw=0)
        ax.step(curve.index, curve["incidence"], where="post", color=BLUE, label="Competing risks")
        ax.step(curve.index, curve["naive"], "--", where="post", color=VERMILION, label="Naive")
    stacked = incidence["incidence"].unstack("cause")[causes]
    axes[-1].stackplot(
        stacked.index, stacked.T, labels=titles, colors=PALETTE[2:], step="post", alpha=0.8
    )
    for ax in axes:
        ax.set(xlabel=f"Time ({unit})", ylabel="Cumulative incidence", ylim=(0, 1))
        ax.set_xlim(0, stacked.index.max())
        ax.legend(loc="upper left", fontsize=8)
    return figure


def auc_over_time_figure(aucs: Mapping[str, TimeDependentAuc], unit: str) -> Figure:
    """A titled panel for each result, with each score's pointwise 95% band."""
    figure, axes = panels([title.capitalize() for title in aucs], width=4.2, height=3.4)
    lowest = min(0.4, *(auc.table()["low"].min() for auc in aucs.values()))
    for ax, auc in zip(axes, aucs.values(), strict=True):
        table, means = auc.table(), auc.means()["auc"]
        for score, colour in zip(auc.scores, (BLUE, GREEN, VERMILION), strict=False):
            curve, label = table.loc[score], f"{score}: mean {means[score]:.2f}"
            ax.fill_between(
                curve.index, curve["low"], curve["high"], color=colour, alpha=0.15, lw=0
            )
            ax.plot(curve.index, curve["auc"], "o-", ms=3, color=colour, label=label)
        ax.axhline(0.5, color=GREY, ls="--", lw=1)
        ax.set(xlabel=f"Horizon ({unit})", ylabel="Time-dependent AUC", ylim=(lowest, 1))
        ax.legend(loc="upper left", fontsize=8)
    return figure
