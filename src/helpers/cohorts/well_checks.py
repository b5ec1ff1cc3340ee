"""Quality control of a Luminex plate's wells, as `formats.luminex` reads them."""

import numpy as np
import pandas as pd

FEWEST_BEADS = 30
HIGHEST_BEAD_CV = 200
HIGHEST_REPLICATE_CV = 25

NO_READING = "no reading"
OUTLIER = "marked as an outlier"
FEW_BEADS = f"fewer than {FEWEST_BEADS} beads"
BEAD_CV = f"bead CV above {HIGHEST_BEAD_CV}%"
REPLICATE_CV = f"replicate CV above {HIGHEST_REPLICATE_CV}%"


def check_wells(wells: pd.DataFrame) -> pd.DataFrame:
    """Add `failed`: the first rule that a reading breaks, or empty text if it may be used.

    Replicates are compared on their MFI once bad wells are out. If they disagree, none is kept,
    because nothing tells which is right.
    """
    rules = {
        NO_READING: ~(wells["mfi"] > 0),
        OUTLIER: wells["reported_flag"] == "outlier",
        FEW_BEADS: wells["beads"] < FEWEST_BEADS,
        BEAD_CV: wells["bead_cv"] > HIGHEST_BEAD_CV,
    }
    failed = pd.Series(np.select(list(rules.values()), list(rules), ""), wells.index, dtype=object)
    usable = wells.assign(mfi=wells["mfi"].where(failed == ""))
    replicates = usable.groupby(["plate", "analyte", "sample", "dilution"])["mfi"]
    cv = (100 * replicates.transform("std") / replicates.transform("mean")).round(8)
    return wells.assign(
        failed=failed.mask((failed == "") & (cv > HIGHEST_REPLICATE_CV), REPLICATE_CV)
    )


def failures(checked: pd.DataFrame) -> pd.DataFrame:
    """For each plate, how many readings broke each rule. NaN: the export cannot show it."""
    plates = checked.groupby("plate", sort=False)
    counts = pd.DataFrame({"readings": plates.size()})
    for rule in (NO_READING, OUTLIER, FEW_BEADS, BEAD_CV, REPLICATE_CV):
        counts[rule] = (checked["failed"] == rule).groupby(checked["plate"]).sum().astype("Int64")
    for rule, column in ((FEW_BEADS, "beads"), (BEAD_CV, "bead_cv")):
        counts[rule] = counts[rule].where(plates[column].count() > 0)
    return counts
