import numpy as np
import pandas as pd
import pytest


def _assert_same_table(read, written):
    pd.testing.assert_frame_equal(
        read, written, check_exact=True, check_names=False, check_index_type=False
    )


def _assert_same_cohort(read, written):
    assert type(read.outcome) is type(written.outcome)
    for field, held in vars(written.outcome).items():
        np.testing.assert_array_equal(getattr(read.outcome, field), held)
    _assert_same_table(read.clinical, written.clinical)
    assert read.design == written.design
    for part in ("layers", "tables", "validation"):
        assert list(getattr(read, part)) == list(getattr(written, part))
    for name, layer in written.layers.items():
        assert read.layers[name].scale == layer.scale
        _assert_same_table(read.layers[name].values, layer.values.astype(float))
        if layer.features is not None:
            _assert_same_table(read.layers[name].features, layer.features)
    for name, table in written.tables.items():
        # A file cannot tell empty text from a missing value.
        _assert_same_table(read.tables[name], table.mask(table.isin([""])))
    for name, other in written.validation.items():
        _assert_same_cohort(read.validation[name], other)


@pytest.fixture
def assert_same_cohort():
    """Checks every number, type, level and order of a cohort against another's."""
    return _assert_same_cohort
