"""Public stand-ins: no ovarian cohort with serum proteins and follow-up is open."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Survival
from helpers.cohorts.public import public_file
from helpers.formats.cells import as_yes_no
from helpers.formats.luminex import read_plate
from helpers.formats.luminex_standards import with_standards
from helpers.formats.matrices import read_matrix
from helpers.formats.tables import read_table
from helpers.formats.tcga import primary_rows, read_biotab
from helpers.studies.oracle.parameters import LAYER, OracleParameters

LAST_DISCOVERY_YEAR = 2005
#: The usual threshold on the sum of the three genomic scars.
HRD_POSITIVE = 42
DAYS_A_MONTH = 365.25 / 12

_TCGA = {
    "outcomes": "serum/tcga_cdr_ov.tsv.gz",
    "arrays": "serum/tcga_ov_rppa.tsv.gz",
    "surgery": "serum/nationwidechildrens.org_clinical_patient_ov.txt.gz",
    "brca": "ovarian/tcga/brca_status_wang2017.tsv",
    "hrd": "ovarian/tcga/hrd_scores_takamatsu2024.tsv",
}
_PRINCE = (
    "serum/prince_PICI0002_ph2_clinical.csv.gz",
    "serum/prince_NatureMed_Olink_metadata.csv.gz",
    "serum/prince_NatureMed_Olink_select_proteins.csv.gz",
)
#: Real exports of each layout, each with the file that gives its standards, if it needs one.
_PLATES = {
    "xPONENT (drLumi)": (
        "serum/luminex/drLumi_plate1_xponent.csv.gz",
        "serum/luminex/drLumi_ecdata.tsv.gz",
    ),
    "INTELLIFLEX (SerolyzeR)": (
        "serum/luminex/P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001.csv.gz",
        "serum/luminex/P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001_layout.xlsx",
    ),
    "Bio-Plex (nCal)": ("serum/luminex/nCal_02-14A22-IgA-Biotin.xls",),
}
_OPTIMAL = {"No Macroscopic disease": 1.0, "1-10 mm": 1.0, "11-20 mm": 0.0, ">20 mm": 0.0}

PRINCE_BASELINE = "before treatment"
PRINCE_VISITS = {"C1D1": PRINCE_BASELINE, "C1D15": "day 15", "C2D1": "cycle 2", "C4D1": "cycle 4"}
PRINCE_PAIRS = [(PRINCE_BASELINE, visit) for visit in list(PRINCE_VISITS.values())[1:]]
_PRINCE_PROTEINS = ["CXCL10", "CXCL9", "IFN-γ", "Soluble PD-1"]


def tcga_responders(parameters: OracleParameters) -> Cohort:
    """TCGA-OV's complete responders with a tumour protein array, split by year of diagnosis."""
    files = {key: public_file(parameters.data, name) for key, name in _TCGA.items()}
    arrays = read_matrix(files["arrays"], features_in="columns").values
    arrays = primary_rows(arrays.assign(plate=arrays.index.str.split("-").str[5]))
    table = read_table(files["outcomes"], id="bcr_patient_barcode").rename_axis("patient")
    flow = PatientFlow("TCGA-OV patients", len(table))
    table, flow = flow.exclude(table, ~table.index.isin(arrays.index), "No primary tumour array")
    table, flow = flow.exclude(table, ~(table["PFI.time"] > 0), "No follow-up")
    responded = table["treatment_outcome_first_course"] == "Complete Remission/Response"
    table, flow = flow.exclude(table, ~responded, "No complete response recorded")

    later = table["initial_pathologic_dx_year"] > LAST_DISCOVERY_YEAR
    plates = arrays.pop("plate")[table.index]
    residual = read_biotab(files["surgery"])["residual_disease_largest_nodule"]
    clinical = pd.DataFrame(
        {
            "age": table["age_at_initial_pathologic_diagnosis"],
            "advanced_stage": table["clinical_stage"].str.match("Stage (III|IV)").astype(float),
            "optimal_cytoreduction": residual.map(_OPTIMAL),
            "brca_or_hrd": _brca_or_hrd(files["brca"], files["hrd"]),
            "batch": plates.astype("category"),
            "time_to_death": table["OS.time"] / DAYS_A_MONTH,
            "died": table["OS"],
        },
        table.index,
    )
    months, progressed = table["PFI.time"].to_numpy() / DAYS_A_MONTH, table["PFI"].to_numpy() == 1
    also_read = [*_PRINCE, *(name for names in _PLATES.values() for name in names)]
    everyone = Cohort(
        name=f"TCGA-OV, diagnosed up to {LAST_DISCOVERY_YEAR}",
        kind="public",
        source=(
            "A stand-in, not the paper's patients: TCGA-OV complete responders (TCGA Research "
            "Network), with protein arrays of the tumour at surgery in place of serum in "
            "remission. Time runs from diagnosis, although response was known only later."
        ),
        outcome=Survival(months, progressed, "time to recurrence", "months"),
        clinical=clinical,
        flow=flow,
        # Antibodies that only some plates carried would be predictors of the plate.
        layers={LAYER: Layer(arrays.dropna(axis="columns"), "continuous")},
        design={"batch": "batch"},
        edition="TCGA Clinical Data Resource 2018; Firehose protein arrays",
        files=(*files.values(), *(public_file(parameters.data, name) for name in also_read)),
    )
    cohort = everyone.hold_out(later, f"TCGA-OV, diagnosed after {LAST_DISCOVERY_YEAR}")
    return replace(cohort, tables={"wells": example_plates(parameters.data)})


def _brca_or_hrd(brca: Path, hrd: Path) -> pd.Series:
    """Positive by either test; negative only if both were done."""
    status = read_table(brca, id="Case_ID")["BRCA.status"]
    scars = read_table(hrd, id="patient")["HRD_score"].dropna()
    tests = pd.concat([status.str.contains("germline|somatic"), scars >= HRD_POSITIVE], axis=1)
    positive = (tests.astype(float) == 1).any(axis=1)
    return positive.astype(float).where(positive | tests.notna().all(axis=1))


def example_plates(data: Path) -> pd.DataFrame:
    """The wells of three real Luminex exports, which have nothing to do with the patients."""
    plates = []
    for name, (export, *standards) in _PLATES.items():
        wells = read_plate(public_file(data, export)).assign(plate=name)
        plates.append(with_standards(wells, public_file(data, *standards)) if standards else wells)
    return pd.concat(plates, ignore_index=True)


def prince_trial(data: Path) -> Cohort:
    """The PRINCE trial before treatment, with the four proteins that later draws also have."""
    patients_file, samples_file, values_file = (public_file(data, name) for name in _PRINCE)
    table = read_table(patients_file, id="Deidentified.ID")
    values = read_table(values_file).merge(read_table(samples_file), on="sample.id")
    values = values.assign(
        patient=values["Deidentified.ID"], visit=values["timepoint.id"].map(PRINCE_VISITS)
    )
    draws = values.pivot_table("value", ["patient", "visit"], "paper.name")[_PRINCE_PROTEINS]
    draws = draws.dropna().rename_axis(columns=None)
    baseline = draws.xs(PRINCE_BASELINE, level="visit")
    flow = PatientFlow("PRINCE trial patients", len(table))
    table, flow = flow.exclude(table, ~table.index.isin(baseline.index), "No baseline proteins")
    progressed = as_yes_no(table["clinical.observation.pfs.event"], patients_file) == 1
    days = np.asarray(table["clinical.observation.pfs"])
    return Cohort(
        name="The PRINCE trial",
        kind="public",
        source=(
            "The PRINCE trial in metastatic pancreatic cancer (Parker Institute), whose authors "
            "chose these proteins from a larger panel in the same patients."
        ),
        outcome=Survival(days, progressed.to_numpy(), "progression-free survival"),
        clinical=table[["Age"]].rename(columns=str.lower),
        flow=flow,
        layers={LAYER: Layer(baseline, "log2")},
        tables={"draws": draws.drop(index=PRINCE_BASELINE, level="visit").reset_index()},
        files=(patients_file, samples_file, values_file),
    )
