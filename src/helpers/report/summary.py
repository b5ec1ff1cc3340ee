"""The five studies in one figure."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from helpers.evaluation.intervals import Interval
from helpers.evaluation.metrics import CHANCE, METRIC_NAMES
from helpers.report.performance import draw_intervals
from helpers.report.theme import panels
from helpers.studies.summary.headlines import Headline

KEY = {
    "The paper": "its own figure, on its own patients.",
    "As published": "its method here, including any step that saw the test patients.",
    "Leak-free": "its method, learned from the training patients alone. Quote this one.",
    "Clinical only": "what a biomarker has to beat.",
    "Recommended": "our own model, fixed in advance.",
    "Shuffled outcomes": "a control, which belongs on the dashed line of chance.",
}


def summary_figure(headlines: Sequence[Headline]) -> Figure:
    figure, (*axes, key) = panels([""] * (len(headlines) + 1), columns=2, width=5.9, height=2.6)
    for ax, headline in zip(axes, headlines, strict=True):
        paper = headline.paper
        rows = {"The paper": Interval(paper.figure, np.nan, np.nan)} | headline.protocols()
        chance = CHANCE[paper.metric]
        draw_intervals(ax, rows, reference=chance, lacking="none")
        ax.get_yticklabels()[list(rows).index("Leak-free")].set_fontweight("bold")
        ax.set_xlim(min(ax.get_xlim()[0], chance - 0.2), 1.02)
        ax.set_xlabel(f"{METRIC_NAMES[paper.metric]} with 95% interval")
        ax.set_title(paper.question, pad=16, x=-0.7, ha="left")
        ax.annotate(headline.cohort, (-0.7, 1), (0, 4), "axes fraction", "offset points", size=8)
    key.set_axis_off()
    text = "\n".join(
        fill(f"{name}: {meaning}", 75, subsequent_indent="    ") for name, meaning in KEY.items()
    )
    key.text(
        0 if len(axes) == 1 else -0.7, 0.5, text, va="center", linespacing=1.7, in_layout=False
    )
    return figure
