"""A simulated cohort of the paper's size, whose proteins come off simulated plates."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from helpers.cohorts import simulation
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Survival
from helpers.cohorts.standard_curves import quantify
from helpers.formats.luminex import read_plate
from helpers.studies.oracle.parameters import CALIBRATION, LAYER, OracleParameters
from helpers.studies.oracle.simulated_plates import SAMPLES_A_PLATE, write_plate

N_DISCOVERY, N_VALIDATION, N_MISSING_CA125, N_CANDIDATES, N_CALIBRATION = 71, 33, 18, 26, 24

#: Log hazard ratios for one SD. The other candidates have none of their own. The first three
#: come from platelets, and so rise and fall together.
PLANTED = {"BDNF": -0.25, "PDGFAA": -0.25, "PDGFABBB": -0.25, "IFNg": 0.35}
#: For each further visit: how many patients have it, and how many SDs active disease moves
#: the planted proteins and CA125.
VISITS = {"recurrence": (19, 1.0), "partial response": (9, 0.5), "second remission": (7, 0.0)}

_PROTEINS = [*PLANTED, *(f"Protein{i:02d}" for i in range(len(PLANTED) + 1, N_CANDIDATES + 1))]
_EFFECTS = np.array([PLANTED.get(name, 0.0) for name in _PROTEINS])
_REPEATABILITY = 0.8


def simulate(parameters: OracleParameters) -> Cohort:
    rng = np.random.default_rng(parameters.seed)
    n = N_DISCOVERY + N_VALIDATION
    patients, later = simulation.patient_ids(n), np.arange(n) >= N_DISCOVERY
    # The last marker is CA125. All are standard normal until they are put on their scales.
    factors = rng.standard_normal((n, 7))
    platelet = simulation.correlated_features(rng, factors[:, :1], 3, correlation=0.6)
    others = simulation.correlated_features(rng, factors[:, 1:], N_CANDIDATES - 2)
    markers = pd.DataFrame(np.hstack([platelet, others]), patients, [*_PROTEINS, "ca125"])
    clinical = _clinical(rng, patients, later)
    log_hazard = (
        markers[_PROTEINS] @ _EFFECTS
        + 0.3 * markers["ca125"]
        + 0.9 * (clinical["advanced_stage"] - 0.8)
        + 0.4 * (0.93 - clinical["optimal_cytoreduction"])
        + 0.3 * (clinical["neoadjuvant"] - 0.2)
    ).to_numpy()
    recurrence = simulation.draw_times(rng, log_hazard, median=36)
    death = recurrence + simulation.draw_times(rng, np.zeros(n), median=24)
    follow_up = np.where(later, rng.uniform(24, 84, n), rng.uniform(36, 132, n))
    recurred = recurrence <= follow_up
    clinical["ca125"] = simulation.with_missing(rng, _ca125(markers["ca125"]), N_MISSING_CA125)
    clinical["time_to_death"] = _months(np.minimum(death, follow_up))
    clinical["died"] = (death <= follow_up).astype(float)

    draws = _further_draws(rng, markers, recurred)
    draws["batch"] = clinical["batch"].astype(str)[draws["patient"]].to_numpy()
    draws.loc[draws["visit"] == CALIBRATION, "batch"] = "second kit"
    sera = pd.concat([markers.assign(batch=clinical["batch"].astype(str)), draws])
    wells = _assayed(rng, sera[_PROTEINS], sera["batch"])
    measured = quantify(wells, parameters.curve).concentrations().rename_axis(columns=None)
    draws = draws.assign(ca125=_ca125(draws["ca125"]), **measured.loc[draws.index])

    everyone = Cohort(
        name="Simulated discovery cohort",
        kind="simulated",
        source=(
            f"Simulated patients in remission, with {N_CANDIDATES} serum proteins read from "
            f"simulated Luminex plates. {len(PLANTED)} proteins, named after the paper's, carry a "
            "planted effect of modest size. The validation cohort was measured with another kit."
        ),
        outcome=Survival(
            _months(np.minimum(recurrence, follow_up)), recurred, "time to recurrence", "months"
        ),
        clinical=clinical,
        flow=PatientFlow("Simulated patients in remission", n),
        layers={LAYER: Layer(measured.loc[patients], "log2")},
        design={"batch": "batch"},
        truth={"proteins": PLANTED, "log_hazard": pd.Series(log_hazard, patients)},
    )
    tables = {"wells": wells, "draws": draws.reset_index(drop=True)}
    return replace(everyone.hold_out(later, "Simulated validation cohort"), tables=tables)


def _months(times: np.ndarray) -> np.ndarray:
    return np.ceil(times * 10) / 10


def _ca125(standard: pd.Series) -> pd.Series:
    return (11 * np.exp(0.75 * standard)).round(1)


def _clinical(rng: np.random.Generator, patients: pd.Index, later: np.ndarray) -> pd.DataFrame:
    n = len(patients)
    tested = rng.random(n) < np.where(later, 0.82, 0.34)
    columns = {
        "age": rng.normal(62, 10, n).round(),
        "advanced_stage": (rng.random(n) < 0.8).astype(float),
        "optimal_cytoreduction": (rng.random(n) < 0.93).astype(float),
        "neoadjuvant": (rng.random(n) < 0.2).astype(float),
        "brca_or_hrd": np.where(tested, rng.random(n) < 0.24, np.nan),
        "batch": pd.Categorical.from_codes(later.astype(int), ["first kit", "second kit"]),
        "time_to_draw": _months(6 + rng.gamma(1.2, 6, n)),
    }
    return pd.DataFrame(columns, patients)


def _further_draws(
    rng: np.random.Generator, markers: pd.DataFrame, recurred: np.ndarray
) -> pd.DataFrame:
    """Later and earlier sera of some patients, and discovery sera to be measured again."""
    relapsed = rng.permutation(markers.index[recurred])
    draws = [markers[:N_CALIBRATION].assign(visit=CALIBRATION)]
    for visit, (count, activity) in VISITS.items():
        pool = rng.permutation(markers.index) if visit == "partial response" else relapsed
        usual = markers.loc[pool[:count]]
        noise = np.sqrt(1 - _REPEATABILITY**2) * rng.standard_normal(usual.shape)
        moved = _REPEATABILITY * usual + noise + activity * np.sign([*_EFFECTS, 1])
        draws.append(moved.assign(visit=visit))
    table = pd.concat(draws).reset_index()
    return table.set_axis(table["patient"] + " " + table["visit"])


def _assayed(rng: np.random.Generator, proteins: pd.DataFrame, kits: pd.Series) -> pd.DataFrame:
    """The wells of all plates. The second kit reads serum differently, unseen by its standards."""
    second = (kits == "second kit").to_numpy()[:, None]
    shift, stretch = rng.normal(0.6, 0.3, N_CANDIDATES), rng.lognormal(0.1, 0.1, N_CANDIDATES)
    levels = rng.uniform(7, 9.5, N_CANDIDATES)
    log2 = levels + proteins * np.where(second, stretch, 1) + second * shift
    plates: list[pd.DataFrame] = []
    with TemporaryDirectory() as folder:
        for _, sera in (2**log2).groupby(kits):
            for first in range(0, len(sera), SAMPLES_A_PLATE):
                path = Path(folder) / f"plate {len(plates) + 1}.csv"
                write_plate(path, sera[first : first + SAMPLES_A_PLATE], rng)
                plates.append(read_plate(path))
    return pd.concat(plates, ignore_index=True)
