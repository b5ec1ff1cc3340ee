"""Figures of how two risk groups differ in their genes and cells."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from helpers.report.theme import BLUE, GREY, INK, VERMILION, new_figure, panels


def volcano_figure(tests: Mapping[str, pd.DataFrame], *, fdr: float) -> Figure:
    """A titled panel for each table of differential expression."""
    figure, axes = panels(list(tests), height=3.5)
    for ax, table in zip(axes, tests.values(), strict=True):
        change = table["log2_fold_change"]
        height = -np.log10(table["p"].clip(lower=np.finfo(float).tiny))
        differs = table["fdr"] < fdr
        for label, genes, colour in (
            (f"FDR ≥ {fdr:g}", ~differs, GREY),
            ("Lower", differs & (change < 0), BLUE),
            ("Higher", differs & (change > 0), VERMILION),
        ):
            label = f"{label}: {genes.sum():,}"
            ax.plot(
                change[genes],
                height[genes],
                ".",
                ms=2.5,
                color=colour,
                label=label,
                rasterized=True,
            )
        reach = 1.05 * change.abs().max()
        ax.set(xlim=(-reach, reach), xlabel="log₂ fold change, high to low risk", ylabel="−log₁₀ p")
        ax.set_ylim(0, 1.3 * height.max())  # room for the legend
        ax.legend(loc="upper center", fontsize=7, markerscale=3, handletextpad=0)
    return figure


def fractions_figure(fractions: pd.DataFrame, high_risk: pd.Series, fdrs: pd.Series) -> Figure:
    """Each cell type's share in the two risk groups, with the FDR of their difference."""
    fractions, high_risk = fractions.dropna().align(high_risk, join="inner", axis=0)
    rows = np.arange(fractions.shape[1])
    figure, ax = new_figure(7.0, 0.42 * len(rows) + 1.1)
    groups = {"Low risk": (~high_risk, BLUE, -0.18), "High risk": (high_risk, VERMILION, 0.18)}
    for members, colour, shift in groups.values():
        ax.boxplot(
            fractions[members].to_numpy(),
            positions=rows + shift,
            widths=0.3,
            orientation="horizontal",
            patch_artist=True,
            boxprops={"facecolor": colour, "linewidth": 0},
            whiskerprops={"color": colour},
            showcaps=False,
            medianprops={"color": INK},
            flierprops={"marker": ".", "markersize": 2, "markeredgecolor": colour},
        )
    for row, fdr in enumerate(fdrs[fractions.columns]):
        text = "FDR < 0.001" if fdr < 0.001 else f"FDR {fdr:.3f}"
        ax.text(1.02, row, text, transform=ax.get_yaxis_transform(), va="center", fontsize=8)
    ax.set_yticks(rows, [fill(str(name), 30) for name in fractions.columns])
    ax.set(xlabel="Share of the signature's cell types", ylim=(len(rows) - 0.5, -0.5))
    keys = [Patch(color=colour, label=name) for name, (_, colour, _) in groups.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
    return figure


def composition_figure(fractions: pd.DataFrame, score: pd.Series) -> Figure:
    """Every patient's cell fractions as a column, in order of their score."""
    ordered = fractions.loc[score.sort_values(kind="stable").index]
    figure, ax = new_figure(8.0, 0.25 * ordered.shape[1] + 1.2)
    image = ax.imshow(ordered.T, aspect="auto", interpolation="nearest", cmap="cividis", vmin=0)
    ax.axvline(len(ordered) / 2 - 0.5, color="white", lw=1.5)
    ax.set_yticks(range(ordered.shape[1]), [str(name) for name in ordered.columns])
    ax.set_xlabel("Patients from lowest to highest score (line: the median)")
    figure.colorbar(image, label="Share")
    return figure
