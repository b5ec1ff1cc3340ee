"""What a notebook shows: escaped, and rounded so that it reads alike on any processor."""

import base64
import html
import re
from numbers import Integral, Real

import pandas as pd
from IPython.display import display
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "autolink"])
_P_VALUE = re.compile(r"(^|[\s_.])(p|q|fdr|pvalue|padj)($|[\s_.-])", re.IGNORECASE)
# Without these classes, JupyterLab would typeset whatever lies between two dollar signs.
_BLOCK = '<div class="compendium tex2jax_ignore mathjax_ignore">{}</div>'
_SCREEN_PIXELS_PER_INCH = 96


def literal(text: object) -> str:
    """Text from a user's files, such as a column's name, made inert for `Run.say`."""
    return re.sub(r"([\\`*_\[\]<>()#+\-.!|&~])", r"\\\1", " ".join(str(text).split()))


def show_markdown(markdown: str) -> None:
    _show(_MARKDOWN.render(markdown), markdown)


def show_figure(png: bytes, inches_wide: float, caption: str) -> None:
    display(
        {"image/png": base64.b64encode(png).decode(), "text/plain": "<Figure>"},
        metadata={"image/png": {"width": round(inches_wide * _SCREEN_PIXELS_PER_INCH)}},
        raw=True,
    )
    _show(_caption(caption), caption)


def show_table(table: pd.DataFrame, caption: str, *, digits: int, index: bool) -> None:
    text = table.astype(object)
    for position, name in enumerate(table.columns):
        text.isetitem(position, _rounded(table.iloc[:, position], str(name), digits))
    with pd.option_context("display.max_colwidth", None):
        markup = text.to_html(index=index, border=0)
    # The plain form is the caption alone, so that a notebook stores each table once.
    _show(_caption(caption) + re.sub(r">\n\s*<", "><", markup).replace("</tr>", "</tr>\n"), caption)


def _rounded(column: pd.Series, name: str, digits: int) -> list[str]:
    cells = column.tolist()
    is_p_value = bool(_P_VALUE.search(name))
    is_count = all(cell % 1 == 0 for cell in column.dropna() if isinstance(cell, Real))

    def written(cell: object) -> str:
        if pd.api.types.is_scalar(cell) and pd.isna(cell):
            return ""
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        if not isinstance(cell, Real):
            return str(cell)
        number = float(cell)
        if is_p_value and 0 <= number < 10**-digits:
            return f"<{10**-digits:.{digits}f}"
        if isinstance(cell, Integral) or (is_count and not is_p_value):
            return f"{number:z.0f}"
        if abs(number) >= 1e6:
            return f"{number:.2g}"
        return f"{number:z.{digits if abs(number) < 100 else min(digits, 1)}f}"

    return [written(cell) for cell in cells]


def _caption(caption: str) -> str:
    return f'<p class="caption"><em>{html.escape(caption)}</em></p>'


def _show(markup: str, plain: str) -> None:
    display({"text/html": _BLOCK.format(markup), "text/plain": plain}, raw=True)
