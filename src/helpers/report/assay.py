"""Figures of an assay: its standard curves, and its batches before and after harmonising."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from helpers.cohorts.standard_curves import Assay
from helpers.report.theme import BLUE, GREY, INK, PALETTE, VERMILION, panels, plain_ticks


def curve_figure(assay: Assay, curves: Sequence[tuple[str, str]] | None = None) -> Figure:
    """A panel for each (plate, analyte); by default, the first analyte of up to six plates."""
    if curves is None:
        firsts = assay.wells.drop_duplicates("plate").head(6)
        curves = list(zip(firsts["plate"], firsts["analyte"], strict=True))
    figure, axes = panels([f"{plate}: {analyte}" for plate, analyte in curves], height=2.8)
    for ax, key in zip(axes, curves, strict=True):
        _draw_curve(ax, assay, key)
    axes[0].legend(fontsize=8, loc="upper left")
    return figure


def _draw_curve(ax: Axes, assay: Assay, key: tuple[str, str]) -> None:
    wells = assay.wells[(assay.wells["plate"] == key[0]) & (assay.wells["analyte"] == key[1])]
    standards = wells[(wells["kind"] == "standard") & (wells["expected"] > 0) & (wells["mfi"] > 0)]
    for passed, style, colour, label in (
        (True, "o", INK, "Standards"),
        (False, "x", VERMILION, "Failed"),
    ):
        shown = standards[(standards["failed"] == "") == passed]
        ax.plot(shown["expected"], shown["mfi"], style, color=colour, ms=4, label=label, zorder=3)
    if curve := assay.curves[key]:
        span = np.geomspace(curve.lowest, curve.highest)
        ax.plot(span, curve.mfi(span), color=GREY)
        ax.axvspan(curve.lowest, curve.highest, color=GREY, alpha=0.1, lw=0, label="In range")
        samples = wells[(wells["kind"] == "sample") & wells["concentration"].notna()]
        in_well = samples["concentration"] / samples["dilution"]
        ax.plot(in_well, samples["mfi"], "|", color=BLUE, ms=9, alpha=0.6, label="Samples")
    else:
        ax.text(0.95, 0.05, "No usable curve", ha="right", transform=ax.transAxes)
    ax.set(xlabel="Concentration in the well", ylabel="Median fluorescence")
    if len(standards):
        ax.set(xscale="log", yscale="log")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set(major_locator=LogLocator(numticks=6), minor_locator=NullLocator())
            plain_ticks(axis)


def batch_figure(before: pd.DataFrame, after: pd.DataFrame, batches: pd.Series) -> Figure:
    """Each batch's median and quartiles of the features in `after`, about the overall median."""
    figure, axes = panels(["Before ComBat", "After ComBat"], width=4.4)
    names = after.columns
    groups = batches[after.index].astype(str)
    offsets = np.linspace(-0.3, 0.3, groups.nunique() + 2)[1:-1]
    for ax, values in zip(axes, (before.loc[after.index, names], after), strict=True):
        centred = (values - before[names].median()).groupby(groups)
        for (batch, held), offset, colour in zip(centred, offsets, cycle(PALETTE)):
            low, middle, high = held.quantile([0.25, 0.5, 0.75]).to_numpy()
            places = np.arange(len(names)) + offset
            ax.vlines(places, low, high, color=colour, lw=2)
            ax.plot(places, middle, "o", color=colour, ms=4, label=batch)
        ax.axhline(0, color=GREY, lw=1, ls="--", zorder=0)
        ax.set_xticks(range(len(names)), [name.rpartition(":")[2] for name in names], fontsize=8)
    axes[1].sharey(axes[0])
    axes[1].autoscale()
    axes[0].set_ylabel("Log level less the overall median")
    figure.legend(handles=axes[0].get_lines()[:-1], title="Batch", loc="outside right center")
    return figure
