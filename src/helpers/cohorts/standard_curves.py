"""From a plate's fluorescence to concentrations, through its standard curves."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import expit

from helpers.cohorts.well_checks import check_wells
from helpers.errors import InputError, listing

#: The regression of log2 MFI on log2 concentration, or a logistic with 4 or 5 parameters.
Form = Literal["log2", "4pl", "5pl"]

#: A standard is in range if the curve returns this share of its concentration.
RECOVERY = (0.7, 1.3)
#: A standard this many times off its dilution series is a typing error, not a design.
SERIES_TOLERANCE = 5
_FEWEST_STANDARDS = {"log2": 3, "4pl": 5, "5pl": 6}
_FEWEST_IN_RANGE = 3


@dataclass(frozen=True, eq=False)
class StandardCurve:
    """MFI against concentration, trusted from `lowest` to `highest`."""

    form: Form
    #: Slope and intercept, or those of `_logistic`.
    parameters: np.ndarray
    lowest: float
    highest: float

    def mfi(self, concentration: np.ndarray) -> np.ndarray:
        return np.exp(_log_mfi(self.form, self.parameters, np.log(concentration)))

    def concentration(self, mfi: np.ndarray) -> np.ndarray:
        """Not held to the range: 0 or infinite beyond a logistic's asymptotes."""
        return np.exp(_log_concentration(self.form, self.parameters, np.log(mfi)))


def _logistic(parameters: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ln MFI at the ln concentrations `x`, and its derivatives by the parameters.

    MFI = floor + span / (1 + (concentration / middle) ** -slope) ** skew. The parameters are the
    logarithms of those five; the 4PL has no skew.
    """
    floor, span, _, slope, skew = np.exp([*parameters, 0.0][:5])
    z = slope * (x - parameters[2])
    log_rise = -skew * np.logaddexp(0, -z)
    signal = span * np.exp(log_rise)
    by_z = signal * skew * expit(-z)
    mfi = floor + signal
    derivatives = [np.full_like(x, floor), signal, -slope * by_z, z * by_z, signal * log_rise]
    return np.log(mfi), (np.array(derivatives[: len(parameters)]) / mfi).T


def _log_mfi(form: Form, parameters: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.polyval(parameters, x) if form == "log2" else _logistic(parameters, x)[0]


def _log_concentration(form: Form, parameters: np.ndarray, y: np.ndarray) -> np.ndarray:
    if form == "log2":
        return (y - parameters[1]) / parameters[0]
    floor, span, _, slope, skew = np.exp([*parameters, 0.0][:5])
    rise = ((np.exp(y) - floor) / span).clip(0, 1)
    with np.errstate(divide="ignore", over="ignore"):
        return parameters[2] - np.log(np.expm1(-np.log(rise) / skew)) / slope


def _fit_logistic(form: Form, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least squares on the log scale, because the error in MFI grows with it."""
    middle = x[np.abs(np.exp(y) - np.exp(y).max() / 2).argmin()]
    size = 4 if form == "4pl" else 5
    start = np.array([y.min() - 0.1, y.max() + 0.1, middle, 0, 0])[:size]
    # Standards that reach no plateau leave it free; the bounds keep the fit finite.
    reach = np.array([8, 8, 15, np.log(20), np.log(10)])[:size]
    return least_squares(
        lambda parameters: _logistic(parameters, x)[0] - y,
        start,
        lambda parameters: _logistic(parameters, x)[1],
        bounds=(start - reach, start + reach),
    ).x


def _recovered(form: Form, parameters: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    error = _log_concentration(form, parameters, y) - x
    return (error >= np.log(RECOVERY[0])) & (error <= np.log(RECOVERY[1]))


def fit_curve(concentration: np.ndarray, mfi: np.ndarray, form: Form) -> StandardCurve | None:
    """The curve through standards, or None if no three in a row are recovered.

    Replicates are averaged on the log scale. The range is the longest run of standards that are
    all recovered (of equal runs, that with the most signal), and the line is fitted to it alone.
    """
    x, level = np.unique(np.log(concentration), return_inverse=True)
    if len(x) < _FEWEST_STANDARDS[form]:
        return None
    y = np.bincount(level, np.log(mfi)) / np.bincount(level)
    parameters = np.empty(0) if form == "log2" else _fit_logistic(form, x, y)
    for length in range(len(x), _FEWEST_IN_RANGE - 1, -1):
        runs = [slice(first, first + length) for first in range(len(x) - length + 1)]
        for run in sorted(runs, key=lambda run: y[run][0] - y[run][-1]):
            # Standards on a plateau can line up by chance: the signal must at least double.
            if y[run][-1] - y[run][0] < np.log(2):
                break
            if form == "log2":
                parameters = np.polyfit(x[run], y[run], 1)
            if _recovered(form, parameters, x[run], y[run]).all():
                return StandardCurve(form, parameters, np.exp(x[run][0]), np.exp(x[run][-1]))
    return None


def check_series(standards: pd.DataFrame) -> None:
    """Refuse standards whose stated concentration is far off the line through the others."""
    broken = []
    levels = standards.drop_duplicates(["plate", "analyte", "sample"])
    for _, series in levels.groupby(["plate", "analyte"], sort=False):
        if len(series) < 4:
            continue
        numbers = [re.search(r"(?<![/:\d])\d+$", name) for name in series["sample"]]
        place = np.array([int(number[0]) for number in numbers if number])
        if len(set(place)) < len(series):
            place = np.arange(len(series))
        level = np.log(series["expected"].to_numpy())
        # The repeated median of slopes, which holds even when nearly half the series is wrong.
        gaps = np.where(np.eye(len(place)), np.nan, place - place[:, None])
        offsets = level - place * np.median(np.nanmedian((level - level[:, None]) / gaps, axis=1))
        errors = offsets - np.median(offsets)
        off = abs(errors) > np.log(SERIES_TOLERANCE)
        broken += list(series[off].assign(due=np.exp(level - errors)[off]).itertuples())
    if broken:
        first = broken[0]
        raise InputError(
            f"Plate {first.plate!r}: {first.sample} of {first.analyte!r} is given as "
            f"{first.expected:g}, where its dilution series implies {first.due:g}. In all, "
            f"{len(broken)} break their series, in {listing(sorted({b.sample for b in broken}))}. "
            "Give the right concentrations in a `standards` table (sample, analyte, concentration)."
        )


@dataclass(frozen=True, eq=False)
class Assay:
    """Checked wells with their concentrations, and the curves by plate and analyte.

    `wells` gains `failed`, `concentration` and `flag`. Below or above its curve's range, a
    concentration is set to that limit and flagged; with a failed well or no curve, it is missing.
    """

    wells: pd.DataFrame
    curves: dict[tuple[str, str], StandardCurve | None]

    def concentrations(self) -> pd.DataFrame:
        """Samples × analytes, in log2: the mean of the wells in range, or else of the limits."""
        wells = self.wells[self.wells["kind"] == "sample"]
        logs, keys = np.log2(wells["concentration"]), [wells["sample"], wells["analyte"]]
        in_range = logs.where(wells["flag"] == "in range").groupby(keys).mean()
        means = in_range.fillna(logs.groupby(keys).mean()).unstack()
        return means.reindex(index=wells["sample"].unique(), columns=wells["analyte"].unique())

    def ranges(self) -> pd.DataFrame:
        """For each plate, how many readings of samples have each flag."""
        wells = self.wells[self.wells["kind"] == "sample"]
        flags = ["in range", "below", "above", "no curve", "failed"]
        counts = pd.crosstab(wells["plate"], wells["flag"]).reindex(columns=flags, fill_value=0)
        return counts.rename_axis(columns=None)

    def against_instrument(self) -> pd.DataFrame:
        """Our concentrations over the instrument's, for samples that both call in range."""
        wells = self.wells.query("kind == 'sample' and flag == 'in range' and reported_flag == ''")
        ratios = (wells["concentration"] / wells["reported"].where(wells["reported"] > 0)).dropna()
        plates = ratios.groupby(wells["plate"])
        near = ratios.between(1 / 1.2, 1.2).groupby(wells["plate"]).mean()
        summary = {"compared": plates.size(), "median ratio": plates.median()}
        return pd.DataFrame(summary | {"share within 20%": near})


def quantify(wells: pd.DataFrame, form: Form = "log2") -> Assay:
    """Check the wells, fit a curve for each plate and analyte, and read the wells off it."""
    # A table that went through a CSV file has lost its empty flags.
    flags = wells["reported_flag"].astype(object).where(pd.notna, "")
    wells = check_wells(wells.assign(reported_flag=flags).reset_index(drop=True))
    is_standard = (wells["kind"] == "standard") & (wells["expected"] > 0)
    if bare := sorted(set(wells["plate"]) - set(wells.loc[is_standard, "plate"])):
        raise InputError(
            f"Plate {listing(bare)} gives no concentrations for its standards. Give them in a "
            "`standards` table (sample, analyte, concentration) or a map of the plate."
        )
    check_series(wells[is_standard])
    mfi, expected = wells["mfi"].to_numpy(), wells["expected"].to_numpy()
    passed, standard = (wells["failed"] == "").to_numpy(), is_standard.to_numpy()
    concentration = np.full(len(wells), np.nan)
    flag = np.where(passed, "no curve", "failed").astype(object)
    curves: dict[tuple[str, str], StandardCurve | None] = {}
    for key, rows in wells.groupby(["plate", "analyte"], sort=False).indices.items():
        rows = rows[passed[rows]]
        known = rows[standard[rows]]
        if curve := curves.setdefault(key, fit_curve(expected[known], mfi[known], form)):
            read = curve.concentration(mfi[rows])
            outside = [read < curve.lowest, read > curve.highest]
            flag[rows] = np.select(outside, ["below", "above"], "in range")
            concentration[rows] = read.clip(curve.lowest, curve.highest)
    return Assay(wells.assign(concentration=concentration * wells["dilution"], flag=flag), curves)
