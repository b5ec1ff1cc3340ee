"""Heatmaps of patients by features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.report.theme import INK, panels

#: Colours stop at this many standard deviations from the mean.
_Z_LIMIT = 2.5


def heatmap_figure(scores: Mapping[str, pd.DataFrame], groups: pd.Series) -> Figure:
    """A titled panel for each table of z-scores (patients × features), with patients by group.

    `groups` is categorical and indexed by patient.
    """
    figure, axes = panels(list(scores), columns=4, width=2.8, height=2.7)
    for ax, table in zip(axes, scores.values(), strict=True):
        ordered = groups[table.index].sort_values(kind="stable")
        image = ax.imshow(
            table.loc[ordered.index].T,
            aspect="auto",
            cmap="RdBu_r",
            vmin=-_Z_LIMIT,
            vmax=_Z_LIMIT,
            interpolation="nearest",
        )
        sizes = ordered.value_counts(sort=False)
        ends = np.cumsum(sizes) - 0.5
        for end in ends.iloc[:-1]:
            ax.axvline(end, color=INK, lw=1.2)
        ax.set_xticks(ends - sizes / 2, [f"{name}\nn = {n}" for name, n in sizes.items()], size=8)
        ax.set(yticks=[], ylabel="Features")
        ax.tick_params(length=0)
    figure.colorbar(image, ax=axes, label="z-score", shrink=0.6, extend="both")
    return figure
