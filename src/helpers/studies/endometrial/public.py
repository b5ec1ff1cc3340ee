"""Stand-in cohorts: TCGA-UCEC, and CPTAC for the paper's twelve genes."""

from pathlib import Path

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary
from helpers.cohorts.public import has_public_files, public_file
from helpers.formats.matrices import read_matrix
from helpers.formats.tables import read_table
from helpers.formats.tcga import primary_rows, read_biotab
from helpers.studies.endometrial.parameters import EndometrialParameters
from helpers.studies.endometrial.sets import LAYER

CLINICAL = "endometrial/nationwidechildrens.org_clinical_patient_ucec.txt.gz"
RNA = "endometrial/tcga_ucec_rnaseq_top1000_log2cpm.tsv.gz"
PROTEIN = "endometrial/tcga_ucec_rppa.tsv.gz"
MUTATIONS = "endometrial/tcga_ucec_firehose_mutation_gene_summary.tsv.gz"
COPY_NUMBER = "endometrial/tcga_ucec_cna_frequency_recurrent_genes.tsv"
CPTAC_CLINICAL = "endometrial/cptac_ucec_clinical.txt.gz"
CPTAC_RNA = "endometrial/cptac_ucec_transcriptomics_linear.cct.gz"

_ASSAYS = {
    "rna": "RNA-seq, cut beforehand to the 1,000 most variable genes",
    "protein": "reverse-phase protein arrays",
}


def public_cohort(parameters: EndometrialParameters) -> Cohort:
    wanted = [RNA] if parameters.assay == "rna" else [PROTEIN]
    if parameters.assay == "rna" and has_public_files(parameters.data, MUTATIONS, COPY_NUMBER):
        wanted += [MUTATIONS, COPY_NUMBER]
    clinical_file, *assay_files = (public_file(parameters.data, n) for n in [CLINICAL, *wanted])
    table = read_biotab(clinical_file)
    flow = PatientFlow("TCGA-UCEC patients", len(table))
    endometrioid = table["histologic_diagnosis"].str.startswith("Endometrioid")
    table, flow = flow.exclude(table, ~endometrioid, "Not endometrioid")
    examined = table.filter(regex="lymph_nodes_.*_examined").sum(axis="columns")
    # NaN where no count of positive nodes is given: not assessed is not negative.
    positive = table.filter(regex="lymph_nodes_.*_pos").max(axis="columns")
    table = table.assign(examined=examined, positive=positive > 0)
    table, flow = flow.exclude(table, (examined == 0) | positive.isna(), "Nodes not assessed")

    invasion = table["tumor_invasion_percent"]
    clinical = pd.DataFrame(
        {
            "date": table["initial_pathologic_dx_year"],
            "age": table["age_at_diagnosis"],
            "stage": table["clinical_stage"].str.extract(r"Stage (IV|I+)")[0].astype("category"),
            "grade": table["neoplasm_histologic_grade"].map(
                {"G1": 1.0, "G2": 2.0, "G3": 3.0, "High Grade": 3.0}
            ),
            "deep_invasion": (invasion >= 50).astype(float).mask(invasion.isna()),
            "nodes_examined": table["examined"],
            "site": table["tissue_source_site"].astype("category"),
        }
    )
    has_cptac = has_public_files(parameters.data, CPTAC_CLINICAL, CPTAC_RNA)
    validation = {"cptac": _cptac(parameters.data)} if has_cptac else {}
    return Cohort(
        name="TCGA-UCEC",
        kind="public",
        source=(
            "A stand-in for the paper's patients: endometrioid tumours from the TCGA Research "
            f"Network (Nature 2013;497:67), with {_ASSAYS[parameters.assay]}. The year of "
            "diagnosis stands in for the date of surgery."
        ),
        outcome=_nodes(table["positive"]),
        clinical=clinical,
        flow=flow,
        layers={LAYER: _rna(*assay_files) if parameters.assay == "rna" else _protein(*assay_files)},
        validation=validation,
        notes=() if has_cptac else ("CPTAC is left out: its files are not in the data folder.",),
        design={"date": "date", "site": "site"},
        edition="TCGA biotab and Firehose; CPTAC data version 2.1",
        files=(clinical_file, *assay_files, *(validation["cptac"].files if has_cptac else ())),
    )


def _nodes(positive: pd.Series) -> Binary:
    return Binary(
        positive.to_numpy(dtype=bool), "node metastasis", "node-positive", "node-negative"
    )


def _rna(expression: Path, *alterations: Path) -> Layer:
    values = primary_rows(read_matrix(expression).values)
    features = pd.DataFrame({"symbol": values.columns}, values.columns)
    if alterations:
        features["altered"] = _altered(*alterations)
    return Layer(values, "log2", features)


def _altered(mutations: Path, copy_number: Path) -> pd.Series:
    """Each gene's share of tumours with a mutation or, if greater, a change in copy number."""
    mutated = read_table(mutations, id="Hugo_Symbol")
    shares = [
        mutated["MutatedSamples"] / mutated["ProfiledSamples"],
        read_table(copy_number, id="gene")["frequency"],
    ]
    return pd.concat(shares, axis="columns").max(axis="columns")


def _protein(path: Path) -> Layer:
    return Layer(primary_rows(read_matrix(path, features_in="columns").values), "continuous")


def _cptac(data: Path) -> Cohort:
    files = (public_file(data, CPTAC_CLINICAL), public_file(data, CPTAC_RNA))
    table = read_table(files[0], id="idx", encoding="latin-1")
    table = table[(table["Proteomics_Tumor_Normal"] == "Tumor") & (table["Case_excluded"] == "No")]
    flow = PatientFlow("CPTAC tumours", len(table))
    table, flow = flow.exclude(
        table, table["Histologic_type"] != "Endometrioid", "Not endometrioid"
    )
    nodes = table["Path_Stage_Reg_Lymph_Nodes-pN"].str.extract(r"pN(\d)")[0].astype(float)
    table, flow = flow.exclude(table, nodes.isna(), "Nodes not assessed")
    return Cohort(
        name="CPTAC",
        kind="public",
        source="The CPTAC endometrial discovery cohort (Dou et al., Cell 2020;180:729).",
        outcome=_nodes(nodes.dropna() > 0),
        clinical=table[["Age"]].rename(columns=str.casefold),
        flow=flow,
        layers={LAYER: Layer(read_matrix(files[1]).values, "log2")},
        files=files,
    )
