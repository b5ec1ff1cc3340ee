"""The one look of every figure."""

from collections.abc import Sequence
from textwrap import fill

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, NullFormatter

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, GREY, INK = "#E69F00", "#56B4E9", "#8C8C8C", "#222222"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY, INK)


def use_theme() -> None:
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 10,
            "axes.titleweight": "bold",
            "figure.dpi": 100,
            "font.size": 9,
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "savefig.dpi": 150,
            # A "$" in a user's label is text. Log axes then need `plain_ticks`.
            "text.parse_math": False,
        }
    )


def protocol_colour(name: str) -> str:
    """The colour that a protocol has in every figure, from its key or its name."""
    words = name.casefold().replace("_", " ").partition(" minus ")[0]
    colours = {
        "the paper": INK,
        "shuffled": GREY,
        "permuted": GREY,
        "as published": VERMILION,
        "clinical only": GREEN,
        "recommended": PURPLE,
    }
    return next((colour for word, colour in colours.items() if word in words), BLUE)


def new_figure(width: float = 6.5, height: float = 4.0) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def panels(
    titles: Sequence[str], *, columns: int = 3, width: float = 3.6, height: float = 3.2
) -> tuple[Figure, list[Axes]]:
    """A grid with one titled panel, of the given size in inches, for each title."""
    columns = min(columns, len(titles))
    rows = -(-len(titles) // columns)
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    axes = [figure.add_subplot(rows, columns, i + 1) for i in range(len(titles))]
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(fill(title, int(10 * width)))
    return figure, axes


def plain_ticks(axis: Axis) -> None:
    """Label a log axis with plain numbers."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
