"""Figures as files. A PDF takes as long as the figure itself, so another process makes it."""

import io
import pickle
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from typing import Any

import cloudpickle
import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

PNG_DOTS_PER_INCH = 150
#: No date or version, so that equal figures are equal files.
_METADATA = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


def png_and_pdf(figure: Figure, printer: Executor) -> tuple[bytes, Future[bytes]]:
    """The PNG now, and the PDF when the `printer` has made it."""
    # Laid out once: saving would do it twice for each format, and it takes most of the time.
    figure.set_dpi(PNG_DOTS_PER_INCH)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    box = figure.get_tightbbox().padded(0.1)
    figure.set_layout_engine(None)
    style = {key: mpl.rcParams[key] for key in mpl.rcParams if key != "backend"}
    pdf = printer.submit(_pdf, cloudpickle.dumps(figure), box, style)
    return _saved(figure, box, "png"), pdf


def _pdf(figure: bytes, box: Bbox, style: Mapping[Any, Any]) -> bytes:
    with mpl.rc_context(dict(style)):
        return _saved(pickle.loads(figure), box, "pdf")


def _saved(figure: Figure, box: Bbox, suffix: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, bbox_inches=box, metadata=_METADATA[suffix])
    return buffer.getvalue()
