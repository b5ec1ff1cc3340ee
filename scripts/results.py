"""Write docs/results.md from the recorded public runs.

    python scripts/results.py

The section `paper` of benchmarks/performance.py makes the records.
"""

from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from helpers.runs import places
from helpers.runs.batch import CLAIMS
from helpers.runs.headlines import recorded_headlines
from helpers.studies.claims import UNTESTABLE
from helpers.studies.summary.headlines import headline_table

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "results.md"


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows
    )


def tested_claims(study: str) -> pd.DataFrame:
    path = places.record_path(study, "public", "paper").with_name(CLAIMS)
    claims = pd.read_csv(path)
    return claims[claims["verdict"] != UNTESTABLE]


def page() -> str:
    headlines = {headline.study: headline for headline in recorded_headlines()}
    figures = {study: headline_table([headline]) for study, headline in headlines.items()}
    templates = Environment(
        loader=FileSystemLoader(HERE), undefined=StrictUndefined, keep_trailing_newline=True
    )
    return templates.get_template("results.md.jinja").render(
        headlines=headlines,
        figures={
            study: markdown(table.iloc[1:].set_axis(["value"], axis=1).reset_index())
            for study, table in figures.items()
        },
        claims={study: tested_claims(study) for study in headlines},
        format=format,
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
