"""Kaplan-Meier figures, with the numbers at risk beneath."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from helpers.evaluation.intervals import p_text
from helpers.evaluation.survival import Curve, SurvivalByGroup
from helpers.report.theme import PALETTE, panels


def survival_figure(
    comparisons: Mapping[str, SurvivalByGroup], *, columns: int = 3, tests: bool = True
) -> Figure:
    """A titled panel for each comparison. Without `tests`, no interval or p-value is printed."""
    size = (5.5, 4.2) if len(comparisons) == 1 else (4.0, 3.8)
    figure, axes = panels(list(comparisons), columns=columns, width=size[0], height=size[1])
    for ax, comparison in zip(axes, comparisons.values(), strict=True):
        draw_survival(ax, comparison, tests=tests)
    return figure


def draw_survival(ax: Axes, comparison: SurvivalByGroup, *, tests: bool = True) -> None:
    if not comparison.curves:
        ax.text(0.5, 0.5, "No patients", ha="center", transform=ax.transAxes)
        ax.set_axis_off()
        return
    outcomes = [curve.outcome for curve in comparison.curves.values()]
    end = max(outcome.time.max() for outcome in outcomes)
    ticks = [tick for tick in MaxNLocator(5).tick_values(0, end) if 0 <= tick <= end]
    ax.set(xlim=(0, 1.02 * end), ylim=(0, 1.03), xticks=ticks, xlabel=f"Time ({outcomes[0].unit})")
    name = outcomes[0].name
    ax.set_ylabel(name[:1].upper() + name[1:])
    _beneath(ax, 0, 0, "At risk", ha="left")
    for row, ((label, curve), colour) in enumerate(zip(comparison.curves.items(), cycle(PALETTE))):
        _draw_curve(ax, curve, label, colour)
        for tick in ticks:
            _beneath(ax, tick, row + 1, str(curve.at_risk(tick)), ha="center", color=colour)
    ratio = comparison.hazard_ratio
    notes = []
    if len(outcomes) == 2:
        notes.append(
            f"HR {ratio:.2f}" if tests or np.isnan(ratio.estimate) else f"HR {ratio.estimate:.2f}"
        )
    if len(outcomes) > 1 and tests:
        notes.append(f"log-rank {p_text(comparison.log_rank_p)}")
    ax.legend(title="\n".join(notes), alignment="left", fontsize=8, title_fontsize=8)


def _draw_curve(ax: Axes, curve: Curve, label: str, colour: str) -> None:
    steps = curve.steps
    ax.step(steps.index, steps["survival"], where="post", color=colour, label=label)
    ax.fill_between(
        steps.index, steps["low"], steps["high"], step="post", color=colour, alpha=0.13, lw=0
    )
    censored = np.unique(curve.outcome.time[~curve.outcome.event])
    ax.plot(censored, steps["survival"].asof(censored), "|", color=colour, ms=4, mew=0.6)


def _beneath(ax: Axes, time: float, row: int, text: str, *, ha: str, color: str = "black") -> None:
    ax.annotate(
        text,
        (time, 0),
        xycoords=("data", "axes fraction"),
        xytext=(0, -40 - 11 * row),
        textcoords="offset points",
        ha=ha,
        color=color,
        fontsize=8,
        annotation_clip=False,
    )
