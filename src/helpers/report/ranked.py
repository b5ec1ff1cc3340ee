"""Figures of many models at once: ranked by performance, and as a grid of their parts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from helpers.evaluation.intervals import Interval
from helpers.report.theme import GREY, ORANGE, SKY, panels, protocol_colour

_ROWS_IN_COLUMN = 65
_OVERLAP = {True: (SKY, "intervals overlap"), False: (ORANGE, "no overlap (*)")}


def ranked_figure(
    intervals: Mapping[str, Mapping[str, Interval]], patients: Mapping[str, int], label: str
) -> Figure:
    """Each protocol's interval for each model, in the order of `patients` and with their number."""
    columns = np.array_split(list(patients), -(-len(patients) // _ROWS_IN_COLUMN))
    height = 0.155 * len(columns[0]) + 1.3
    figure, axes = panels([""] * len(columns), columns=2, width=5.6, height=height)
    lowest = min(interval.low for found in intervals.values() for interval in found.values())
    offsets = np.linspace(-0.17, 0.17, len(intervals))
    for ax, names in zip(axes, columns, strict=True):
        for offset, (protocol, found) in zip(offsets, intervals.items(), strict=True):
            rows, colour = np.arange(len(names)) + offset, protocol_colour(protocol)
            estimate, low, high = np.array(
                [(found[name].estimate, found[name].low, found[name].high) for name in names]
            ).T
            ax.hlines(rows, low, high, color=colour, lw=0.8)
            ax.plot(estimate, rows, "o", color=colour, ms=3, label=protocol)
        ax.axvline(0.5, color=GREY, ls="--", lw=1, zorder=0)
        ax.set_yticks(range(len(names)), [f"{name} ({patients[name]:,})" for name in names], size=7)
        ax.set(xlim=(np.fmin(lowest, 0.45) - 0.02, 1.02), ylim=(len(columns[0]), -1), xlabel=label)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def overlap_figure(grids: Mapping[str, pd.DataFrame]) -> Figure:
    """A cell for each model, coloured by its `overlap` and showing its `difference`.

    Models are indexed by their parts, as "A + B + C": the last is the column, the rest the row.
    """
    n_rows = max(len({name.rpartition(" + ")[0] for name in grid.index}) for grid in grids.values())
    figure, axes = panels(list(grids), columns=2, width=5.4, height=0.165 * n_rows + 1.6)
    for ax, grid in zip(axes, grids.values(), strict=True):
        _draw_grid(ax, grid)
    keys = [Patch(color=colour, label=text) for colour, text in _OVERLAP.values()]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure


def _draw_grid(ax: Axes, grid: pd.DataFrame) -> None:
    places = [name.rpartition(" + ")[::2] for name in grid.index]
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
    for (row, column), overlap, gap in zip(
        places, grid["overlap"], grid["difference"], strict=True
    ):
        x, y = columns.index(column), rows.index(row)
        ax.add_artist(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=_OVERLAP[overlap][0], ec="white"))
        text = f"{gap:+z.2f}{'' if overlap else '*'}"
        ax.text(x, y, text, ha="center", va="center", size=6, in_layout=False)
    ax.set_xticks(range(len(columns)), columns, rotation=45, ha="right", size=7)
    ax.set_yticks(range(len(rows)), [f"{row} +" if row else "alone" for row in rows], size=7)
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
