"""Each study's headline figures, beside the one that its paper prints."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from helpers.evaluation.intervals import Interval
from helpers.evaluation.metrics import CHANCE, METRIC_NAMES
from helpers.evaluation.protocols import COMPARISONS, PROTOCOL_NAMES

PROTOCOLS = ("as_published", "leak_free", "clinical_only", "recommended", "permuted.leak_free")


@dataclass(frozen=True)
class Paper:
    """`figure` is the paper's nearest to our headline, and `what` says what it measures."""

    question: str
    metric: str
    figure: float
    what: str
    #: Whether the public cohort is the paper's own, and not a stand-in.
    cohort_is_public: bool = False


PAPERS = {
    "hgsc": Paper("Ovarian cancer: platinum resistance", "auc", 0.95, "its best models, over 0.95"),
    "oracle": Paper("Ovarian cancer: recurrence (ORACLE)", "c_index", np.nan, "no C-index"),
    "endometrial": Paper("Endometrial cancer: node metastasis", "auc", 0.72, "all three sets"),
    "luad": Paper("Lung cancer: event-free survival", "c_index", 0.639, "mean of test sets", True),
    "ihc": Paper("Tumour subtype from stains", "kappa", 0.85, "archival equation, validation set"),
}


@dataclass(frozen=True, eq=False)
class Headline:
    """One study's run. `data` describes its cohort, as in run.json."""

    study: str
    data: Mapping[str, Any]
    metrics: Mapping[str, Any]

    @property
    def paper(self) -> Paper:
        return PAPERS[self.study]

    @property
    def cohort(self) -> str:
        standing = {
            "simulated": "simulated",
            "public": "the paper's cohort" if self.paper.cohort_is_public else "a stand-in",
        }.get(self.data["kind"], "your cohort")
        return f"{self.data['name']} ({standing}), {self.metrics['n_patients']:,} patients"

    def interval(self, key: str) -> Interval:
        found = (self.metrics.get(name) for name in (key, f"{key}.low", f"{key}.high"))
        estimate, low, high = (np.nan if number is None else number for number in found)
        return Interval(estimate, low, high)

    def protocol(self, key: str) -> Interval:
        return self.interval(f"{key}.{self.paper.metric}")

    def protocols(self) -> dict[str, Interval]:
        return {PROTOCOL_NAMES[key]: self.protocol(key) for key in PROTOCOLS}

    def verdict(self) -> str:
        """What the intervals allow one to say of the paper's method, leak-free."""
        lead = self.interval("leak_free.minus_clinical_only")
        better = self.protocol("leak_free").low > CHANCE[self.paper.metric]
        verdict = "Better than chance" if better else "Not shown to be better than chance"
        if lead.low > 0:
            return f"{verdict}; better than the clinical variables."
        if lead.high < 0:
            return f"{verdict}; worse than the clinical variables."
        return f"{verdict}{'' if np.isnan(lead.low) else '; not shown to add to the clinic'}."


def headline_table(headlines: Iterable[Headline]) -> pd.DataFrame:
    """A column a study."""
    columns = {}
    for headline in headlines:
        paper = headline.paper
        printed = "" if np.isnan(paper.figure) else f"{paper.figure:g}: "
        figures = headline.protocols() | {
            name: headline.interval(f"{key}.minus_{rival}")
            for name, (key, rival) in COMPARISONS.items()
        }
        columns[paper.question] = {
            "Cohort": headline.cohort,
            "Metric": METRIC_NAMES[paper.metric],
            "The paper": printed + paper.what,
        } | {name: f"{x:z.2f}".replace("not estimable", "not run") for name, x in figures.items()}
    return pd.DataFrame(columns).rename_axis("figure")
