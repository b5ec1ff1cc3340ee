import numpy as np
import pandas as pd
import pytest

from helpers.cohorts import well_checks
from helpers.cohorts.standard_curves import fit_curve, quantify
from helpers.errors import InputError
from helpers.formats.luminex import read_plate
from helpers.formats.luminex_standards import with_standards
from helpers.studies.oracle.public import example_plates

SERIES = 4.0 ** np.arange(6, -2, -1)


def plate(samples, expected=SERIES):
    """Standards whose MFI is ten times their concentration, then (name, MFI, changes) wells."""
    usual = {"plate": "P", "analyte": "IL6", "kind": "sample", "beads": 50, "bead_cv": 30}
    usual |= {"dilution": 1, "expected": np.nan, "reported": np.nan, "reported_flag": ""}
    standards = [
        (f"Standard{i}", 10 * true, {"kind": "standard", "expected": stated})
        for i, (true, stated) in enumerate(zip(SERIES, expected, strict=True), 1)
    ]
    wells = [*standards, *samples]
    return pd.DataFrame(usual | {"sample": name, "mfi": mfi} | more for name, mfi, more in wells)


def test_each_rule_at_its_boundary():
    wells = [
        ("a", 100, {"beads": 30, "bead_cv": 200}, ""),
        ("b", 100, {"beads": 29}, well_checks.FEW_BEADS),
        ("c", 100, {"bead_cv": 201}, well_checks.BEAD_CV),
        ("d", np.nan, {}, well_checks.NO_READING),
        ("e", 100, {"reported_flag": "outlier"}, well_checks.OUTLIER),
        *(("CV 25", mfi, {}, "") for mfi in (75, 100, 125)),
        *(("CV 26", mfi, {}, well_checks.REPLICATE_CV) for mfi in (74, 100, 126)),
        ("saved by its good well", 100, {}, ""),
        ("saved by its good well", 900, {"beads": 3}, well_checks.FEW_BEADS),
        ("two dilutions", 100, {"dilution": 10}, ""),
        ("two dilutions", 1000, {}, ""),
    ]
    checked = well_checks.check_wells(plate([well[:3] for well in wells]))
    assert list(checked["failed"][len(SERIES) :]) == [well[3] for well in wells]
    assert well_checks.failures(checked).loc["P", well_checks.FEW_BEADS] == 2


def test_out_of_range_is_censored_and_a_failed_well_is_missing():
    samples = [
        ("in", 80, {"dilution": 2}),
        ("low", 1, {}),
        ("high", 1e6, {}),
        ("bad", 80, {"beads": 1}),
    ]
    samples += [("both", 1e6, {}), ("both", 5120, {"dilution": 16})]
    assay = quantify(plate(samples))
    assert list(assay.wells["flag"][len(SERIES) :][:4]) == ["in range", "below", "above", "failed"]
    np.testing.assert_allclose(assay.concentrations()["IL6"], [4, -2, 12, np.nan, 13])


@pytest.mark.parametrize(("form", "skew"), [("4pl", 1), ("5pl", 0.5)])
def test_a_logistic_recovers_the_curve_that_made_its_standards(form, skew):
    def mfi(concentration):
        return 20 + 25_000 / (1 + (concentration / 300) ** -1.2) ** skew

    curve, unknown = fit_curve(SERIES, mfi(SERIES), form), np.array([0.7, 33, 2000])
    np.testing.assert_allclose(curve.concentration(mfi(unknown)), unknown, rtol=1e-4)
    assert list(curve.concentration(np.array([5, 1e6]))) == [0, np.inf]


def test_the_line_leaves_out_both_plateaus():
    curve = fit_curve(SERIES, (10 * SERIES).clip(40, 2560), "log2")
    assert (curve.lowest, curve.highest) == pytest.approx((4, 256))


@pytest.mark.parametrize("form", ["log2", "4pl", "5pl"])
@pytest.mark.parametrize("mfi", [np.full(8, 20.0), 10 * SERIES[::-1]], ids=["flat", "reversed"])
def test_standards_without_a_rising_signal_give_no_curve(form, mfi):
    assert fit_curve(SERIES, mfi, form) is None


@pytest.mark.parametrize("wrong", [[0], [4], [7], [4, 5, 6]])
def test_a_lost_decimal_point_is_refused_by_name(wrong):
    expected = SERIES.copy()
    expected[wrong] *= 1000
    with pytest.raises(InputError, match=f"Standard{wrong[0] + 1} of 'IL6'.*, {len(wrong)} break"):
        quantify(plate([], expected))


def test_a_plate_without_concentrations_is_refused():
    with pytest.raises(InputError, match="'P' gives no concentrations"):
        quantify(plate([], SERIES * np.nan))


@pytest.mark.public
def test_drlumis_standards_are_refused_until_a_table_corrects_them(public_data):
    wells = read_plate(public_data / "serum/luminex/drLumi_plate1_xponent.csv.gz")
    with pytest.raises(
        InputError, match=r"Standard5 of 'FGF' is given as 215625.* 215\.625.*30 break"
    ):
        quantify(wells)
    assay = quantify(with_standards(wells, public_data / "serum/luminex/drLumi_ecdata.tsv.gz"))
    assert assay.concentrations().shape == (71, 30)


@pytest.mark.public
def test_real_plates_agree_with_their_instruments(public_data):
    assay = quantify(example_plates(public_data), "5pl")
    assert list(well_checks.failures(assay.wells)[well_checks.FEW_BEADS]) == [0, 383, 0]
    agreement = assay.against_instrument()
    assert list(agreement["median ratio"]) == pytest.approx([1, 1], abs=0.05)
    assert (agreement["share within 20%"] > 0.8).all()
