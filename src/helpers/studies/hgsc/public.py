"""TCGA-OV as a stand-in for the paper's cohort, with ICGC OV-AU for validation."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.public import public_file
from helpers.formats.matrices import read_matrix
from helpers.formats.mutations import mutated_genes, presence, read_maf
from helpers.formats.tables import read_table
from helpers.formats.tcga import primary_rows
from helpers.studies.hgsc.design import ANCESTRY, HgscParameters
from helpers.studies.hgsc.response import non_response

_RESIDUAL = ["No Macroscopic disease", "1-10 mm", "11-20 mm", ">20mm"]
_STAGES = ["II", "III", "IV"]
_DAYS_A_MONTH = 365.25 / 12


@dataclass
class _Files:
    """Finds the ovarian files, and remembers which were read."""

    data: Path
    read: list[Path] = field(default_factory=list)

    def __call__(self, name: str) -> Path:
        self.read.append(public_file(self.data, f"ovarian/{name}"))
        return self.read[-1]

    def primaries(self, name: str) -> pd.DataFrame:
        return primary_rows(read_matrix(self(name), features_in="rows").values)


def public_cohort(parameters: HgscParameters) -> Cohort:
    files = _Files(parameters.data)
    tcga = _tcga(files)
    icgc = _icgc(files, tcga.layer("mirna").values.columns)
    return replace(tcga, validation={icgc.name: icgc}, files=tuple(files.read))


def _tcga(files: _Files) -> Cohort:
    table = read_table(files("tcga/clinical_nature2011_tableS1.2.tsv"), id=0, missing=["Missing"])
    flow = PatientFlow("TCGA high-grade serous tumours", len(table))
    table, flow = flow.exclude(table, table["PlatinumStatus"].isna(), "Platinum status unknown")
    too_early = table["PlatinumStatus"] == "Tooearly"
    table, flow = flow.exclude(table, too_early, "Followed for under 6 months after platinum")
    survival = read_table(files("tcga/clinical_cdr.tsv"), id=0).reindex(table.index)
    clinical = pd.DataFrame(
        {
            "age": table["AgeAtDiagnosis (yrs)"],
            "stage": pd.Categorical(table["TUMORSTAGE"].str.rstrip("ABC"), _STAGES),
            "grade": pd.Categorical(table["TUMORGRADE"], ["G2", "G3"]),
            "residual": pd.Categorical(table["TUMORRESIDUALDISEASE"], _RESIDUAL),
            "site": table.index.str.split("-").str[1],
            "survival_months": survival["OS.time"] / _DAYS_A_MONTH,
            "died": survival["OS"],
        }
    ).rename_axis("patient")
    return Cohort(
        name="TCGA-OV",
        kind="public",
        source=(
            "TCGA-OV with the platinum status of Nature 2011;474:609, Table S1.2. It stands in "
            "for the paper's Iowa cohort. Its RNA-seq is the 2,000 most variable genes, and its "
            "methylation 176 promoters, all chosen without the outcome."
        ),
        outcome=non_response((table["PlatinumStatus"] == "Resistant").to_numpy()),
        clinical=clinical,
        flow=flow,
        design={"site": "site"},
        layers=_tcga_layers(files, clinical.index),
    )


def _tcga_layers(files: _Files, patients: pd.Index) -> dict[str, Layer]:
    def present_in_any(marks: pd.DataFrame) -> Layer:
        ours = primary_rows(marks).filter(patients, axis="index")
        return Layer(ours.loc[:, ours.any()], "binary")

    rna = files.primaries("tcga/mrna_rnaseq_log2tpm_top2000.tsv.gz")
    genes = read_table(files("tcga/mrna_rnaseq_top2000_annotation.tsv"), id=0).loc[rna.columns]
    named = genes["symbol"].notna() & ~genes["symbol"].duplicated(keep=False)
    rna.columns = pd.Index(genes["symbol"].where(named, genes.index))
    is_long_non_coding = (genes["biotype"] == "lncRNA").to_numpy()

    calls = read_table(files("tcga/fusions_gao2018.tsv"))
    assayed = read_table(files("tcga/fusions_gao2018_samples.tsv"))["Sample"]
    # A mean beta of exactly zero marks a promoter that was not measured.
    beta = files.primaries("tcga/methylation_promoter_genes.tsv.gz").replace(0, np.nan)
    # The components were computed for each tissue apart, so tissues cannot be mixed.
    components = read_table(files("tcga/ancestry_pcs.tsv.gz"), id=0)
    components = components[components.pop("Tissue") == "Primary Solid Tumor"]
    return {
        "mrna": Layer(rna.loc[:, ~is_long_non_coding], "log2"),
        "mirna": Layer(files.primaries("tcga/mirna_agilent.tsv.gz"), "log2"),
        "lncrna": Layer(rna.loc[:, is_long_non_coding], "log2"),
        "copy_number": Layer(files.primaries("tcga/cnv_gistic2_gene.tsv.xz"), "continuous"),
        "variants": present_in_any(mutated_genes(read_maf(files("tcga/mutations_mc3.maf.gz")))),
        "fusions": present_in_any(presence(calls["Sample"], calls["Fusion"], assayed)),
        "methylation": Layer(beta.dropna(axis="columns", how="all"), "beta"),
        ANCESTRY: Layer(primary_rows(components), "continuous"),
    }


def _icgc(files: _Files, tcga_mirnas: pd.Index) -> Cohort:
    donors = read_table(files("icgc_ov_au/donors.tsv"), id=0)
    samples = read_table(files("icgc_ov_au/sample.OV-AU.tsv")).drop_duplicates("icgc_donor_id")
    study_ids = samples.set_index("icgc_donor_id")["submitted_donor_id"].str.replace("-", "_")
    responses = read_table(files("icgc_ov_au/response_patch2015.tsv"), id=0)["Response"]
    donors["response"] = study_ids.map(responses)
    flow = PatientFlow("ICGC OV-AU donors", len(donors))
    donors, flow = flow.exclude(donors, donors["response"].isna(), "Platinum status unknown")

    counts = read_matrix(files("icgc_ov_au/mirna.tsv.gz"), features_in="rows").values
    # Only whole names are matched: dropping a -3p or -5p could pair the wrong arm.
    mirna = counts.rename(columns=dict(zip(tcga_mirnas.str.lower(), tcga_mirnas, strict=True)))
    stage = donors["donor_tumour_stage_at_diagnosis"].map({2: "II", 3: "III", 4: "IV"})
    clinical = {"age": donors["donor_age_at_diagnosis"], "stage": pd.Categorical(stage, _STAGES)}
    return Cohort(
        name="ICGC OV-AU",
        kind="public",
        source=(
            "The Australian Ovarian Cancer Study (Patch et al., Nature 2015;521:489). It was "
            "selected for resistance, and its miRNA is on another platform than TCGA's."
        ),
        outcome=non_response((donors["response"] != "Sensitive").to_numpy()),
        clinical=pd.DataFrame(clinical).rename_axis("patient"),
        flow=flow,
        layers={"mirna": Layer(np.log2(mirna + 1), "log2")},
    )
