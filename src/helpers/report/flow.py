"""The patient-flow figure."""

from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.cohorts.flow import PatientFlow
from helpers.report.theme import BLUE, GREY, new_figure


def flow_figure(flow: PatientFlow) -> Figure:
    """The starting patients at the top, each exclusion to the side, those analysed below."""
    stages = flow.table()
    bottom = len(stages)
    figure, ax = new_figure(7.0, 0.65 * bottom + 0.9)
    ax.set(xlim=(0, 1), ylim=(bottom + 0.6, -0.6))
    ax.set_axis_off()
    spine = 0.24
    aside = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": GREY}
    ax.plot([spine, spine], [0, bottom], color=GREY, zorder=0)
    ends = (
        (0, f"{fill(flow.description, 44)}\nn = {flow.n_start:,}"),
        (bottom, f"Analysed\nn = {stages['remaining'].iloc[-1]:,}"),
    )
    for height, text in ends:
        box(ax, (spine, height), text)
    for height, (reason, count) in enumerate(flow.exclusions, start=1):
        text = fill(f"{reason}: {count:,}", 50)
        ax.plot([spine, 0.48], [height, height], color=GREY, zorder=0)
        ax.text(0.48, height, text, va="center", bbox=aside)
    return figure


def box(ax: Axes, centre: tuple[float, float], text: str) -> None:
    style = {"boxstyle": "round,pad=0.5", "facecolor": "#E3F0F8", "edgecolor": BLUE}
    ax.text(*centre, text, ha="center", va="center", bbox=style)
