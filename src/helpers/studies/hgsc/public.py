"""TCGA-OV as a stand-in for the paper's cohort, with ICGC OV-AU for validation."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.public import has_public_files, public_file
from helpers.formats.matrices import read_matrix
from helpers.formats.mutations import mutated_genes, presence, read_maf
from helpers.formats.tables import read_table
from helpers.formats.tcga import primary_rows
from helpers.studies.hgsc.design import ANCESTRY, HgscParameters
from helpers.studies.hgsc.response import non_response

_RNA = ("tcga/mrna_rnaseq_log2tpm_top2000.tsv.gz", "tcga/mrna_rnaseq_top2000_annotation.tsv")
_MIRNA = "tcga/mirna_agilent.tsv.gz"
_COPY_NUMBER = "tcga/cnv_gistic2_gene.tsv.xz"
_VARIANTS = "tcga/mutations_mc3.maf.gz"
_FUSIONS = ("tcga/fusions_gao2018.tsv", "tcga/fusions_gao2018_samples.tsv")
_METHYLATION = "tcga/methylation_promoter_genes.tsv.gz"
_ANCESTRY = "tcga/ancestry_pcs.tsv.gz"
_ICGC = (
    "icgc_ov_au/donors.tsv",
    "icgc_ov_au/sample.OV-AU.tsv",
    "icgc_ov_au/response_patch2015.tsv",
    "icgc_ov_au/mirna.tsv.gz",
)

_RESIDUAL = ["No Macroscopic disease", "1-10 mm", "11-20 mm", ">20mm"]
_STAGES = ["II", "III", "IV"]
_DAYS_A_MONTH = 365.25 / 12


@dataclass
class _Files:
    """Finds the ovarian files, and remembers which were read and which were not there."""

    data: Path
    read: list[Path] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        absent = [name for name in names if not has_public_files(self.data, f"ovarian/{name}")]
        self.absent += absent
        return not absent

    def __call__(self, name: str) -> Path:
        self.read.append(public_file(self.data, f"ovarian/{name}"))
        return self.read[-1]

    def primaries(self, name: str) -> pd.DataFrame:
        return primary_rows(read_matrix(self(name), features_in="rows").values)


def public_cohort(parameters: HgscParameters) -> Cohort:
    files = _Files(parameters.data)
    tcga = _tcga(files)
    if files.has(*_ICGC) and "mirna" in tcga.layers:
        icgc = _icgc(files, tcga.layer("mirna").values.columns)
        tcga = replace(tcga, validation={icgc.name: icgc})
    if files.absent:
        note = f"Left out, as the data's ovarian folder lacks them: {', '.join(files.absent)}."
        tcga = replace(tcga, notes=(note,))
    return replace(tcga, files=tuple(files.read))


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

    layers: dict[str, Layer] = {}
    if files.has(*_RNA):
        layers |= _rna_layers(files)
    if files.has(_MIRNA):
        layers["mirna"] = Layer(files.primaries(_MIRNA), "log2")
    if files.has(_COPY_NUMBER):
        layers["copy_number"] = Layer(files.primaries(_COPY_NUMBER), "continuous")
    if files.has(_VARIANTS):
        layers["variants"] = present_in_any(mutated_genes(read_maf(files(_VARIANTS))))
    if files.has(*_FUSIONS):
        calls, assayed = (read_table(files(name)) for name in _FUSIONS)
        marks = presence(calls["Sample"], calls["Fusion"], assayed["Sample"])
        layers["fusions"] = present_in_any(marks)
    if files.has(_METHYLATION):
        # A mean beta of exactly zero is taken for a promoter that was not measured.
        beta = files.primaries(_METHYLATION).replace(0, np.nan)
        layers["methylation"] = Layer(beta.dropna(axis="columns", how="all"), "beta")
    if files.has(_ANCESTRY):
        # The components were computed for each tissue apart, so tissues cannot be mixed.
        components = read_table(files(_ANCESTRY), id=0)
        components = components[components.pop("Tissue") == "Primary Solid Tumor"]
        layers[ANCESTRY] = Layer(primary_rows(components), "continuous")
    return layers


def _rna_layers(files: _Files) -> dict[str, Layer]:
    values, annotation = _RNA
    rna = files.primaries(values)
    genes = read_table(files(annotation), id=0).loc[rna.columns]
    named = genes["symbol"].notna() & ~genes["symbol"].duplicated(keep=False)
    rna.columns = pd.Index(genes["symbol"].where(named, genes.index))
    is_long_non_coding = (genes["biotype"] == "lncRNA").to_numpy()
    return {
        "mrna": Layer(rna.loc[:, ~is_long_non_coding], "log2"),
        "lncrna": Layer(rna.loc[:, is_long_non_coding], "log2"),
    }


def _icgc(files: _Files, tcga_mirnas: pd.Index) -> Cohort:
    donor_file, sample_file, response_file, mirna_file = map(files, _ICGC)
    donors = read_table(donor_file, id=0)
    samples = read_table(sample_file).drop_duplicates("icgc_donor_id")
    study_ids = samples.set_index("icgc_donor_id")["submitted_donor_id"].str.replace("-", "_")
    responses = read_table(response_file, id=0)["Response"]
    donors["response"] = study_ids.map(responses)
    flow = PatientFlow("ICGC OV-AU donors", len(donors))
    donors, flow = flow.exclude(donors, donors["response"].isna(), "Platinum status unknown")

    counts = read_matrix(mirna_file, features_in="rows").values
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
