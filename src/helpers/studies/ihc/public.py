"""Public stand-ins. No patient-level ovarian immunohistochemistry is public."""

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Classes
from helpers.cohorts.public import public_file
from helpers.formats.matrices import read_matrix
from helpers.formats.tables import read_table
from helpers.studies.ihc.paper import MARKERS, STAINS, Parameters

#: Which stains were done depends on the diagnosis, so few cases have many.
BEST_FILLED = 10
GENES = {"CD44v6": "CD44", "SCGB1A": "SCGB1A1"}
HISTOTYPES = {"ser": "serous", "endo": "endometrioid", "clearcell": "clear cell", "mix": "mixed"}
OVARIAN_STUDIES = {"GSE8842": "Marchini et al. 2008", "GSE6822": "Ouellet et al. 2005"}


def public(parameters: Parameters) -> Cohort:
    builder = _pancreatobiliary if parameters.stand_in == "pancreatobiliary" else _ovarian_mrna
    return builder(parameters)


def _classes(diagnoses: pd.Series) -> Classes:
    """The commonest class first."""
    labels = diagnoses.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return Classes(labels.get_indexer(diagnoses), tuple(labels), "diagnosis")


def _pancreatobiliary(parameters: Parameters) -> Cohort:
    path = public_file(parameters.data, "histotype/pcbil_raw.csv")
    table = read_table(path)
    table.index = pd.Index([f"row-{row:03d}" for row in range(1, len(table) + 1)], name="sample")
    # `pad` labels a sample with its diagnosis: it is neither a marker nor a fit id.
    stains = table.drop(columns=["pad", "Class"])
    if parameters.markers is None:
        stains = stains[sorted(stains.count().nlargest(BEST_FILLED).index)]
    return Cohort(
        name="pancreatobiliary",
        kind="public",
        source="A stand-in from other organs: immunohistochemistry of pancreatobiliary and liver "
        "tumours (Fernández Moro et al., PLoS ONE 2016, doi:10.1371/journal.pone.0166067).",
        notes=(
            "Which stains were done depends on the diagnosis, so the complete cases are a "
            "selected group.",
            "The table has no patient key: samples of one patient may fall on both sides of a "
            "split, which would flatter the result.",
        ),
        outcome=_classes(table["Class"].str.strip("'")),
        clinical=table[[]],
        flow=PatientFlow("Tumour samples", len(table)),
        layers={STAINS: Layer(stains, "percent")},
        edition="doi:10.5061/dryad.g8h71",
        files=(path,),
    )


def _ovarian_mrna(parameters: Parameters) -> Cohort:
    accession = parameters.stand_in
    files = tuple(
        public_file(parameters.data, f"histotype/{accession}_{part}")
        for part in ("samples.tsv", "expression.tsv.gz")
    )
    samples = read_table(files[0], id="sample")
    flow = PatientFlow(f"{accession} samples", len(samples))
    is_tumour = samples["sample_type"].isin(["tumor", "borderline"])
    samples, flow = flow.exclude(samples, ~is_tumour, "Not a primary tumour")
    types = samples["histological_type"].replace(HISTOTYPES)
    types = types.where(samples["sample_type"] == "tumor", types + " borderline")

    genes = read_matrix(files[1], features_in="rows").values
    genes = genes.rename(columns={gene: marker for marker, gene in GENES.items()})
    ages = samples.filter(["age_at_initial_pathologic_diagnosis"])
    return Cohort(
        name=accession,
        kind="public",
        source=f"A stand-in that measures mRNA, not protein: ovarian carcinomas of {accession} "
        f"({OVARIAN_STUDIES[accession]}), as curated by curatedOvarianData.",
        notes=("High- and low-grade serous carcinomas are not told apart.",),
        outcome=_classes(types),
        clinical=ages.rename(columns=lambda _: "age"),
        flow=flow,
        layers={STAINS: Layer(genes.filter(parameters.markers or MARKERS), "log2")},
        edition="curatedOvarianData",
        files=files,
    )
