"""Figures of models that name one of several classes."""

from collections.abc import Mapping
from itertools import cycle
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from helpers.evaluation.classes import Calls
from helpers.report.theme import BLUE, GREY, INK, new_figure, panels


def _draw_grid(ax: Axes, numbers: pd.DataFrame, shades: np.ndarray) -> None:
    """Whole numbers in cells that are shaded from 0 to 1."""
    ax.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), number in np.ndenumerate(numbers.to_numpy()):
        if not np.isnan(number):
            colour = "white" if shades[row, column] > 0.55 else INK
            text = ax.text(
                column, row, f"{number:.0f}", ha="center", va="center", color=colour, size=8
            )
            text.set_in_layout(False)
    across = [fill(str(name), 32) for name in numbers.columns]
    down = [fill(str(name), 22) for name in numbers.index]
    ax.set_xticks(range(len(across)), across, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(down)), down)
    ax.tick_params(length=0, labelsize=8)
    ax.spines[:].set_visible(False)


def positivity_figure(percentages: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel of markers × classes for each cohort."""
    n_markers, n_classes = next(iter(percentages.values())).shape
    titles = [f"{name}: % positive" for name in percentages]
    figure, axes = panels(titles, width=1.5 + 0.5 * n_classes, height=1.5 + 0.2 * n_markers)
    for ax, table in zip(axes, percentages.values(), strict=True):
        _draw_grid(ax, table, table.to_numpy() / 100)
    return figure


def _draw_confusion(ax: Axes, calls: Calls) -> None:
    """Counts by diagnosis and call, shaded by their share of the diagnosis."""
    counts, labels = calls.counts, calls.truth.labels
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    _draw_grid(ax, pd.DataFrame(counts, labels, labels), shares)
    ax.set(xlabel="Called", ylabel="Diagnosis")


def _draw_confidence(ax: Axes, calls: Calls) -> None:
    """The share of right calls against their probability; honest ones lie on the diagonal."""
    bands = calls.by_confidence()
    ax.plot([0, 1], [0, 1], color=GREY, ls="--", lw=1)
    ax.vlines(bands["predicted"], bands["low"], bands["high"], color=BLUE, lw=1)
    ax.plot(bands["predicted"], bands["right"], "o", color=BLUE, ms=4)
    for at, cases in zip(bands["predicted"], bands["cases"], strict=True):
        ax.text(at, 1.04, str(cases), ha="center", size=7)
    ax.set(xlim=(0.15, 1.05), ylim=(0, 1.12))
    ax.set(xlabel="Probability of the call", ylabel="Share of calls right")


def _side(calls: Calls) -> float:
    return 1.7 + 0.35 * len(calls.truth.labels)


def confusion_figure(calls: Mapping[str, Calls]) -> Figure:
    side = max(map(_side, calls.values()))
    figure, axes = panels(list(calls), width=side + 0.2, height=side)
    for ax, own in zip(axes, calls.values(), strict=True):
        _draw_confusion(ax, own)
    return figure


def confidence_figure(calls: Mapping[str, Calls]) -> Figure:
    figure, axes = panels(list(calls), width=3.4, height=2.8)
    for ax, own in zip(axes, calls.values(), strict=True):
        _draw_confidence(ax, own)
    return figure


def calls_figure(calls: Calls) -> Figure:
    """One set of calls: its confusion matrix, and its accuracy against probability."""
    titles = ["Diagnoses against calls", "Accuracy against probability"]
    figure, (left, right) = panels(titles, width=_side(calls) + 0.6, height=_side(calls))
    _draw_confusion(left, calls)
    _draw_confidence(right, calls)
    return figure


def elimination_figure(
    aucs: Mapping[str, pd.DataFrame], kept: Mapping[str, int], bar: float
) -> Figure:
    """Each class's AUC (columns) against the number of markers left (index), for each cohort."""
    figure, axes = panels(list(aucs), width=9 / max(len(aucs), 1.4), height=4.0)
    classes = list(dict.fromkeys(label for path in aucs.values() for label in path))
    for ax, (name, path) in zip(axes, aucs.items(), strict=True):
        for label, shape in zip(classes, cycle("os^Dv<>")):
            ax.plot(path.reindex(columns=classes)[label], marker=shape, ms=3, lw=1.2, label=label)
        ax.axhline(bar, color=GREY, ls="--", lw=1, label=f"bar: {bar:g}", zorder=0)
        ax.axvline(kept[name], color=INK, ls=":", lw=1, label="panel kept", zorder=0)
        ax.set(xlabel="Markers left", ylabel="Apparent AUC")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.invert_xaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def staying_figure(shares: pd.DataFrame) -> Figure:
    """Bars of markers (rows) for each cohort (columns). Markers that never stay are counted."""
    order = shares.sum(axis=1).round(10).sort_values(ascending=False, kind="stable")
    shown = 100 * shares.loc[order.index[order > 0]]
    figure, ax = new_figure(6.5, 1.2 + 0.16 * len(shown) * (shown.shape[1] + 0.5))
    shown.plot.barh(ax=ax, width=0.75, legend=False)
    never = f" ({len(shares) - len(shown)} more never stay)" if len(shown) < len(shares) else ""
    ax.set(xlabel=f"% of training sets that keep the marker{never}", ylabel="", xlim=(0, 100))
    ax.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=shown.shape[1])
    return figure


def masking_figure(masked: pd.DataFrame) -> Figure:
    """Kappa and overconfidence, from a table indexed by strategy and number of stains hidden."""
    figure, (left, right) = panels(["Agreement", "Overconfidence"], width=4.2, height=3.6)
    for (strategy, own), shape in zip(masked.groupby(level=0, sort=False), cycle("os^D")):
        own = own.droplevel(0)
        left.plot(own["kappa"], marker=shape, ms=4, label=strategy)
        right.plot(own["mean probability of the call"] - own["accuracy"], marker=shape, ms=4)
    left.set_ylim(bottom=min(0, left.get_ylim()[0]))
    right.axhline(0, color=GREY, ls="--", lw=1, zorder=0)
    for ax, label in ((left, "Kappa"), (right, "Mean probability − accuracy")):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set(xlabel="Stains of the panel hidden", ylabel=label)
    figure.legend(loc="outside lower center", ncols=2, fontsize=8)
    return figure
