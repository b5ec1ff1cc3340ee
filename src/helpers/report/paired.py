"""The same patients' scores at two visits."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from helpers.evaluation.intervals import p_text
from helpers.evaluation.paired import PairedChange
from helpers.report.theme import GREY, VERMILION, panels


def paired_figure(changes: Mapping[str, PairedChange]) -> Figure:
    """A panel for each pair of visits: a line a patient, and their mean."""
    figure, axes = panels(list(changes), height=3.4)
    for ax, paired in zip(axes, changes.values(), strict=True):
        ax.plot([0, 1], paired.pairs.T.to_numpy(), "o-", color=GREY, ms=3, lw=0.8, alpha=0.6)
        ax.plot([0, 1], paired.pairs.mean().to_numpy(), "o-", color=VERMILION, lw=2)
        ax.set_xticks([0, 1], paired.pairs.columns)
        summary = (
            f"Rose in {paired.n_rose} of {len(paired.pairs)}; {p_text(paired.change.p)}\n"
            f"Mean change {paired.change:.2g}"
        )
        ax.set(xlim=(-0.3, 1.3), xlabel=summary, ylabel="Score")
    return figure
