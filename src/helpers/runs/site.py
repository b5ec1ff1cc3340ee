"""The report: executed notebooks as pages that need no network, and a front page."""

import copy
import json
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, PackageLoader, StrictUndefined
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from helpers.runs.publishing import Files, replace_file
from helpers.studies import NOTEBOOKS

SUMMARY_FIGURE = "summary.png"
PROTOCOLS = {
    "leak_free": "Leak-free",
    "clinical_only": "Clinical only",
    "as_published": "As published",
    "permuted.leak_free": "Permuted",
}
METRICS = {"auc": "AUC", "c_index": "C-index", "kappa": "Kappa"}

_CARD = "card.json"
_RELATIVE_LINK = re.compile(r'<a href="(?!https?:|#)([^"]*)"[^>]*>(.*?)</a>', re.DOTALL)
_TEMPLATES = Environment(
    loader=PackageLoader("helpers.runs"), autoescape=True, undefined=StrictUndefined
)


def pages(notebook: NotebookNode, cohort: str, tables: Files, figures: Files) -> dict[str, bytes]:
    """The files of a run's folder in the report."""
    card = _card(json.loads(tables["run.json"]), json.loads(tables["metrics.json"]), cohort)
    page = _TEMPLATES.get_template("notebook.html").render(
        card=card,
        body=_body(notebook),
        highlighting=HtmlFormatter(style="default").get_style_defs(".highlight"),
        tables=sorted(tables),
        figures=sorted(figures),
    )
    files = {
        "index.html": page.encode(),
        NOTEBOOKS[card["study"]]: nbformat.writes(notebook).encode(),
        _CARD: json.dumps(card).encode(),
    }
    if card["study"] == "summary" and SUMMARY_FIGURE in figures:
        files[SUMMARY_FIGURE] = figures[SUMMARY_FIGURE]
    return files


def write_front_page(out: Path) -> None:
    """List every run in the folder, whichever command made it."""
    reports = out / "reports"
    cards = [
        json.loads(path.read_bytes())
        for study in NOTEBOOKS
        for path in sorted(reports.glob(f"{study}/[!.]*/{_CARD}"))
    ]
    summaries = [card for card in cards if card["study"] == "summary"]
    page = _TEMPLATES.get_template("index.html").render(
        cards=[card for card in cards if card not in summaries],
        summary=max(summaries, key=lambda card: card["started"], default=None),
        summary_figure=SUMMARY_FIGURE,
        protocols=PROTOCOLS,
    )
    replace_file(reports / "index.html", page.encode())


def headline(metrics: Mapping[str, Any]) -> tuple[str, dict[str, float]]:
    """The name of the study's metric, and its value under each protocol that was run."""
    for metric, name in METRICS.items():
        if f"leak_free.{metric}" in metrics:
            values = {protocol: metrics.get(f"{protocol}.{metric}") for protocol in PROTOCOLS}
            return name, {key: value for key, value in values.items() if value is not None}
    return "", {}


def _card(run: Mapping[str, Any], metrics: Mapping[str, Any], cohort: str) -> dict[str, Any]:
    metric, scores = headline(metrics)
    return {
        "study": run["study"],
        "title": run["title"],
        "cohort": cohort,
        "data": run["data"],
        "profile": run["parameters"]["profile"],
        "seed": run["seed"],
        "started": run["timings"]["started"],
        "patients": metrics.get("n_patients"),
        "metric": metric,
        "scores": scores,
        "interval": [
            value
            for key in METRICS
            for end in ("low", "high")
            if (value := metrics.get(f"leak_free.{key}.{end}")) is not None
            and METRICS[key] == metric
        ],
        "summary_caption": run["captions"].get(SUMMARY_FIGURE),
    }


def _body(notebook: NotebookNode) -> str:
    from nbconvert import HTMLExporter  # not held in memory while the notebook runs

    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        outputs = cell.get("outputs", [])
        for image, caption in pairwise(outputs):
            if "image/png" in image.get("data", {}) and "data" in caption:
                image.metadata.setdefault("image/png", {})["alt"] = caption.data["text/plain"]
    body, _ = exporter.from_notebook_node(notebook)
    # The checkout's files are not beside the page; the other notebooks are on the front page.
    return _RELATIVE_LINK.sub(
        lambda link: (
            f'<a href="../../index.html">{link[2]}</a>' if ".ipynb" in link[1] else link[2]
        ),
        body,
    )
