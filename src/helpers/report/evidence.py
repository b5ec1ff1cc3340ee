"""Figures of optimism, calibration, net benefit and stability."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.evaluation.metrics import CHANCE, METRIC_NAMES
from helpers.evaluation.optimism import Optimism
from helpers.evaluation.stability import Stability
from helpers.report.theme import BLUE, GREY, INK, VERMILION, panels, protocol_colour


def optimism_figure(optimism: Optimism) -> Figure:
    """A waterfall from chance to the leak-free figure, and on through each leak."""
    table, chance = optimism.table(), CHANCE[optimism.metric]
    outputs = list(optimism.outputs)
    height = 0.42 * len(table) / len(outputs) + 1.1
    titles = [f"The {output}" for output in outputs]
    figure, axes = panels(titles, width=7.5 if len(outputs) == 1 else 4.5, height=height)
    for ax, output in zip(axes, outputs, strict=True):
        stages = table.loc[output]
        ends = stages["mean"].to_numpy()
        starts, rows = np.append(chance, ends[:-1]), np.arange(len(ends))
        ax.barh(rows, ends - starts, 0.6, starts, color=[BLUE] + [VERMILION] * (len(ends) - 1))
        ax.vlines(ends, rows - 0.3, np.minimum(rows + 1.3, rows[-1] + 0.3), color=INK, lw=0.7)
        for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
            text = f"  {end - start:+z.2f} → {end:z.2f}" if row else f"  {end:z.2f}"
            ax.text(max(start, end), row, text, va="center", fontsize=8)
        ax.axvline(chance, color=GREY, ls="--", lw=1, zorder=0)
        names = [fill(f"+ {name}" if row else name, 22) for row, name in enumerate(stages.index)]
        low, high = min(table["mean"].min(), chance), max(table["mean"].max(), chance + 0.1)
        ax.set_yticks(rows, names if ax is axes[0] else [""] * len(rows))
        ax.set(ylim=(len(ends) - 0.5, -0.5), xlim=(low - 0.02, high + 0.4 * (high - low)))
        ax.set_xticks(
            [tick for tick in ax.get_xticks() if low - 0.02 <= tick <= min(ax.get_xlim()[1], 1.001)]
        )
        ax.set_xlabel(f"{METRIC_NAMES[optimism.metric]} (dashed: chance)")
    return figure


def calibration_figure(
    curves: Mapping[str, pd.DataFrame], benefits: Mapping[str, pd.DataFrame], event: str
) -> Figure:
    """Calibration by protocol and, where there are any, the decision curves beside it."""
    titles = ["Calibration", "Decision curve"] if benefits else ["Calibration"]
    figure, axes = panels(titles, width=4.4, height=4.4)
    top = min(
        1.0, 1.05 * max(c[["predicted", "observed", "high"]].max().max() for c in curves.values())
    )
    axes[0].plot([0, top], [0, top], color=GREY, ls="--", lw=1)
    for name, curve in curves.items():
        colour = protocol_colour(name)
        axes[0].plot(curve["predicted"], curve["observed"], "o-", color=colour, ms=4, label=name)
        axes[0].vlines(curve["predicted"], curve["low"], curve["high"], color=colour, alpha=0.4)
    axes[0].set(xlabel=fill(f"Predicted probability of {event}", 50), ylabel="Observed share")
    if benefits:
        _draw_benefits(axes[1], benefits)
    handles = axes[-1].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=5 if benefits else 3)
    return figure


def _draw_benefits(ax: Axes, benefits: Mapping[str, pd.DataFrame]) -> None:
    for name, benefit in benefits.items():
        ax.plot(benefit["model"], color=protocol_colour(name), label=name)
    everyone = next(iter(benefits.values()))["everyone"]
    ax.plot(everyone, color=GREY, ls=":", label="Act on everyone")
    ax.axhline(0, color=INK, lw=1, label="Act on nobody")
    top = max(everyone.max(), 0.01)
    ax.set(xlabel="Risk above which one would act", ylabel="Net benefit per patient")
    ax.set_ylim(-0.2 * top, 1.1 * top)


def stability_figure(stability: Stability, event: str, *, limit: int = 15) -> Figure:
    """The features chosen most often, and each patient's probability under two twins."""
    figure, (left, right) = panels(["Features", "Predictions"], width=4.5, height=4.0)
    shares = stability.features.head(limit)
    left.barh(range(len(shares)), shares, color=BLUE)
    left.set_yticks(range(len(shares)), [fill(name, 32) for name in shares.index], fontsize=8)
    left.set(
        xlim=(0, 1), ylim=(max(len(shares), 5) - 0.4, -0.6), xlabel="Share of fits that use it"
    )
    if shares.empty:
        left.text(0.5, 2, "Every model is empty.", ha="center")
    points = stability.predictions.head(3_000)
    top = min(1.0, 1.05 * points[["first", "second"]].max().max())
    right.plot([0, top], [0, top], color=GREY, ls="--", lw=1)
    right.plot(points["first"], points["second"], ".", color=BLUE, alpha=0.35, mew=0)
    right.set(xlabel=fill(f"Probability of {event}, by one model", 45), ylabel="By its twin")
    return figure
