from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary
from helpers.models.fitting import fit
from helpers.models.recipe import layer
from helpers.models.steps import Standardise, TakeLog
from helpers.models.table import Table


@pytest.mark.parametrize("columns", [None, np.arange(2_499, 0, -2)])
def test_blocks_hold_the_values_in_order(columns):
    base = np.arange(200 * 2_500, dtype=np.int32).reshape(200, -1)
    table = Table.of(base, [*map(str, range(2_500))]).take(np.arange(0, 200, 2))
    table = table if columns is None else table.select(columns)
    blocks = list(table.blocks())
    assert len(blocks) > 1 and {block.dtype for block in blocks} == {np.dtype(float)}
    assert np.array_equal(
        np.hstack(blocks), base[::2][:, slice(None) if columns is None else columns]
    )


@pytest.mark.parametrize("narrow", [np.int8, np.float32])
def test_a_layer_of_a_narrow_type_is_worked_on_in_double_precision(narrow):
    values = pd.DataFrame({"a": [127, 0, 3, 90], "b": [1, 127, 5, 7]}, [*"wxyz"], dtype=float)
    wide = Cohort(
        name="Made up",
        kind="simulated",
        source="",
        outcome=Binary(np.array([True, False, True, False])),
        clinical=values[[]],
        flow=PatientFlow("Made up", 4),
        layers={"genes": Layer(values, "linear")},
    )
    small = replace(wide, layers={"genes": Layer(values.astype(narrow), "linear")})
    for step in (TakeLog(), Standardise()):
        ours, theirs = (fit(layer("genes").then(step), c, seed=0).output for c in (small, wide))
        assert np.array_equal(ours.values, theirs.values)
