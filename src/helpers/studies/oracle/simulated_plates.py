"""Simulated Luminex plates, written as xPONENT writes them."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

#: Seven four-fold standards, in pg/mL. They, the blank and the samples are all in duplicate.
STANDARDS = 10_000 / 4.0 ** np.arange(7)
SAMPLES_A_PLATE = 40
DILUTION = 2

_BACKGROUND, _SPAN, _MIDDLE = 12.0, 26_000.0, 9_000.0


def write_plate(path: Path, concentrations: pd.DataFrame, rng: np.random.Generator) -> None:
    """Assay samples × analytes (pg/mL), with a gain of the plate's own and a few bad wells."""
    analytes = list(concentrations.columns)
    standards = [f"Standard{i}" for i in range(1, len(STANDARDS) + 1)]
    samples = np.repeat(["Background0", *standards, *concentrations.index], 2)
    known = np.outer([0, *STANDARDS], np.ones(len(analytes)))
    in_well = np.vstack([known, concentrations / DILUTION]).repeat(2, axis=0)
    dilution = np.where(np.arange(len(samples)) < 2 * len(known), 1, DILUTION)

    span = _SPAN * rng.lognormal(0, 0.15, len(analytes))
    mfi = (_BACKGROUND + span * in_well / (in_well + _MIDDLE)) * rng.lognormal(
        0, 0.05, in_well.shape
    )
    mfi = (mfi * np.where(rng.random(mfi.shape) < 0.004, 0.5, 1)).round(1)  # pipetting slips
    beads = rng.poisson(np.where(rng.random(mfi.shape) < 0.01, 18, 75))
    bead_cv = rng.normal(np.where(rng.random(mfi.shape) < 0.003, 260, 35), 5).round(1)

    # The instrument is given the true curve, so its results are a check on ours.
    signal = (mfi - _BACKGROUND).clip(1e-6, span - 1e-6)
    read = _MIDDLE * signal / (span - signal)
    results = np.char.add(
        np.select([read < STANDARDS[-1], read > STANDARDS[0]], ["< ", "> "], ""),
        np.char.mod("%.5g", read.clip(STANDARDS[-1], STANDARDS[0]) * dilution[:, None]),
    )

    places = [f"{i + 1}(1,{'ABCDEFGH'[i % 8]}{i // 8 + 1})" for i in range(len(samples))]
    rows: list[list[object]] = [["Program", "xPONENT"], ["Batch", f"Simulated {path.stem}"], []]
    for name, columns, block in (
        ("Median", analytes, mfi),
        ("Count", analytes, beads),
        ("%CV", analytes, bead_cv),
        ("Result", analytes, results),
        ("Dilution Factor", ["Dilution Factor"], dilution[:, None]),
    ):
        rows += [["DataType:", name], ["Location", "Sample", *columns]]
        rows += [[*at, *cells] for *at, cells in zip(places, samples, block.tolist(), strict=True)]
    rows += [["DataType:", "Standard Expected Concentration"], ["Reagent", *analytes]]
    rows += [[name, *cells] for name, cells in zip(standards, known[1:].tolist(), strict=True)]
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(rows)
