"""TCGA-LUAD, the project from which the paper drew its patients, and GSE50081 to validate on."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.biology.symbols import as_features
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import CompetingRisks
from helpers.cohorts.public import has_public_files, public_file
from helpers.formats.matrices import read_matrix
from helpers.formats.mutations import mutated_genes, read_xena_mutations
from helpers.formats.tables import read_table
from helpers.formats.tcga import primary_rows
from helpers.studies.luad.variables import (
    CAUSES,
    COUNTS,
    DAYS_IN,
    EXPRESSION,
    GENE_SETS,
    IMMUNE_GENES,
    MUTATIONS,
    OUTCOME_NAME,
    SIGNATURE,
    as_stage,
    with_references,
)

_FILES = {
    "outcomes": "tcga/tcga_cdr.tsv.gz",
    "clinical": "tcga/LUAD_clinicalMatrix.tsv.gz",
    "libraries": "tcga/luad_rnaseq_samples.tsv",
    "genes": "tcga/gencode_v22_genes.tsv.gz",
    "counts": "tcga/luad_htseq_counts.tsv.gz",
    "variants": "tcga/TCGA-LUAD.varscan2_snv.tsv.gz",
}
# The study goes on without any of the files below, and says what it has left out.
_GSE50081 = ("external/GSE50081_clinical.tsv", "external/GSE50081_expression.tsv.gz")
_REFERENCES = {
    GENE_SETS: "genesets/go_bp_2022.symbols.gmt.gz",
    IMMUNE_GENES: "genesets/immport_17_categories.gmt",
    SIGNATURE: "immune/TIL10_signature.txt",
}

_YES_NO = {"NO": "no", "YES": "yes"}
_STAGES = ["I", "II", "III", "IV"]
_LOBES = ["R-Upper", "R-Middle", "R-Lower", "L-Upper", "L-Lower"]


def public_cohort(data: Path) -> Cohort:
    """Every patient with a tumour library, VarScan2 calls, clinical data and some follow-up."""
    files = {name: public_file(data, f"luad/{path}") for name, path in _FILES.items()}
    libraries = read_table(files["libraries"]).query("preferred_tumor == 1").set_index("case_id")
    mutations = primary_rows(mutated_genes(read_xena_mutations(files["variants"])).astype(np.int8))
    clinical = _clinical(primary_rows(read_table(files["clinical"], id="sampleID")))

    patients = read_table(files["outcomes"], id="bcr_patient_barcode").query("type == 'LUAD'")
    flow = PatientFlow("TCGA-LUAD patients in the Clinical Data Resource", len(patients))
    for reason, known in {
        "No clinical record of a primary tumour": clinical.index,
        "No RNA-seq of a primary tumour": libraries.index,
        "Follow-up missing or zero": patients.index[patients["PFS.time"] > 0],
        "No VarScan2 mutation calls": mutations.index,
    }.items():
        patients, flow = flow.exclude(patients, ~patients.index.to_series().isin(known), reason)

    ids = patients.index.rename("patient")
    recurred, ended = patients["new_tumor_event_dx_days_to"].notna(), patients["PFS"] == 1
    layers = _expression(files, libraries.loc[ids])
    external = [public_file(data, f"luad/{path}") for path in _GSE50081 if _has(data, *_GSE50081)]
    cohort = Cohort(
        name="TCGA-LUAD",
        kind="public",
        source=(
            "Lung adenocarcinomas from The Cancer Genome Atlas Research Network (Nature 2014;511:"
            "543), with outcomes from its Clinical Data Resource (Liu et al., Cell 2018;173:400). "
            "The paper drew on the same project, but does not list its 408 patients."
        ),
        outcome=_outcome(patients["PFS.time"], recurred, ended),
        clinical=clinical.loc[ids],
        flow=flow,
        layers={**layers, MUTATIONS: Layer(mutations, "binary")},
        validation={"GSE50081": _gse50081(layers[EXPRESSION], *external)} if external else {},
        is_papers_cohort=True,
        edition="GDC HTSeq and VarScan2 on GENCODE v22; TCGA-CDR 2018",
        files=(*files.values(), *external),
    )
    references = {
        name: public_file(data, f"luad/{path}")
        for name, path in _REFERENCES.items()
        if _has(data, path)
    }
    return with_references(cohort, references)


def _has(data: Path, *paths: str) -> bool:
    return has_public_files(data, *(f"luad/{path}" for path in paths))


def _outcome(days: pd.Series, recurred: pd.Series, died: pd.Series) -> CompetingRisks:
    cause = np.select([recurred, died], [1, 2], 0)
    return CompetingRisks.of(days.to_numpy(), cause, CAUSES, name=OUTCOME_NAME, unit="days")


def _recoded(column: pd.Series, levels: Mapping[str, str] | Mapping[int, str]) -> pd.Series:
    """The column as categories, in the order of `levels`."""
    return column.map(levels).astype(pd.CategoricalDtype(list(dict.fromkeys(levels.values()))))


def _stages(labels: pd.Series) -> dict[str, pd.Series]:
    substage = as_stage(labels).astype(object)
    stage = substage.str.rstrip("ABC").astype(pd.CategoricalDtype(_STAGES))
    return {"stage": stage, "substage": substage.astype("category")}


def _clinical(xena: pd.DataFrame) -> pd.DataFrame:
    smoking = {1: "never", 3: "former", 4: "former", 5: "former", 2: "current"}
    other_cancer = xena["other_dx"].str.split(",").str[0].str.upper()
    lobes = {lobe: lobe for lobe in _LOBES}
    columns = {
        "age": xena["age_at_initial_pathologic_diagnosis"],
        "sex": _recoded(xena["gender"], {"FEMALE": "female", "MALE": "male"}),
        "smoking": _recoded(xena["tobacco_smoking_history"], smoking),
        **_stages(xena["pathologic_stage"]),
        "other_malignancy": _recoded(other_cancer, _YES_NO),
        "site": _recoded(xena["anatomic_neoplasm_subdivision"], lobes),
        "adjuvant_radiation": _recoded(xena["radiation_therapy"], _YES_NO),
        # The only yes-or-no field on first-course drugs that is filled in.
        "adjuvant_drugs": _recoded(xena["targeted_molecular_therapy"], _YES_NO),
    }
    return pd.DataFrame(columns)


def _expression(files: Mapping[str, Path], libraries: pd.DataFrame) -> dict[str, Layer]:
    """Counts, and FPKM as the GDC defines it, with genes named by their 2022 symbols."""
    counts = read_matrix(files["counts"]).values.astype(np.int32).loc[libraries["column"]]
    genes = read_table(files["genes"], id="gene_id").loc[counts.columns]
    symbols = genes["symbol_2022"].fillna(genes["symbol"])
    # Of the genes that share a symbol, the one with the most reads keeps it bare.
    by_reads = symbols[counts.sum().sort_values(ascending=False, kind="stable").index]
    names = symbols.mask(by_reads.duplicated(), symbols + " (" + symbols.index + ")")
    features = pd.DataFrame({"alias": genes["symbol"], "length": genes["length"]})
    features.index = pd.Index(names.to_numpy())
    counts.index, counts.columns = libraries.index, features.index
    # Only genes without a single read have no length. Seven digits are ample, in half the memory.
    fpkm = np.divide(counts.to_numpy(), genes["length"].fillna(1).to_numpy(), dtype=np.float32)
    fpkm *= 1e9 / libraries[["fpkm_library_size"]].to_numpy()
    return {
        EXPRESSION: Layer(pd.DataFrame(fpkm, counts.index, counts.columns), "linear", features),
        COUNTS: Layer(counts, "counts", features),
    }


def _gse50081(tcga: Layer, clinical_file: Path, expression_file: Path) -> Cohort:
    patients = read_table(clinical_file, id="sample").rename_axis("patient")
    flow = PatientFlow("Patients in the GSE50081 subset", len(patients))
    mixed = patients["histology"] != "adenocarcinoma"
    patients, flow = flow.exclude(patients, mixed, "Adenosquamous carcinoma")
    patients, flow = flow.exclude(patients, patients["recurrence"] == "U", "Recurrence unknown")
    smoking = {"Never": "never", "Ex-smoker": "former", "Current": "current"}
    clinical = {
        "age": patients["age"],
        "sex": _recoded(patients["sex"], {"F": "female", "M": "male"}),
        "smoking": _recoded(patients["smoking"], smoking),
        **_stages(patients["stage"]),
    }

    probes = read_matrix(expression_file)
    assert probes.features is not None
    symbols = probes.features["symbol"].dropna()
    # A gene's brightest probe set stands for it.
    brightest = probes.values[symbols.index].mean().sort_values(ascending=False, kind="stable")
    expression = probes.values[brightest.index]
    expression.columns = as_features(pd.Index(symbols[brightest.index].to_numpy()), tcga)
    expression = expression.loc[:, ~expression.columns.duplicated()]

    days = patients["dfs_years"] * DAYS_IN["years"]
    return Cohort(
        name="GSE50081",
        kind="public",
        source=(
            "Stage I-II tumours on Affymetrix U133 Plus 2.0 arrays (Der et al., J Thorac Oncol "
            "2014;9:59), without mutations or treatment. This copy holds 3,577 probe sets, chosen "
            "by the authors of the R package signatureSurvival by an undocumented rule: selection "
            "on this cohort's outcome looks unlikely but is not excluded, and common "
            "proliferation genes (MKI67, TOP2A, ANLN, CCNB1, BIRC5) are absent."
        ),
        outcome=_outcome(days, patients["recurrence"] == "Y", patients["vital_status"] == "dead"),
        clinical=pd.DataFrame(clinical),
        flow=flow,
        layers={EXPRESSION: Layer(expression, "log2")},
    )
