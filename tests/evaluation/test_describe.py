import numpy as np
import pandas as pd

from helpers.evaluation.describe import table_one


def test_table_one_keeps_the_order_of_levels_and_counts_the_missing_apart():
    clinical = pd.DataFrame(
        {
            "age": [50, 60, 70, np.nan, 80],
            "grade": pd.Categorical(["low", "high", "low", None, "low"], ["low", "high"]),
            "treatment": ["None", "Drug", "None", "None", None],
        }
    )
    table = table_one(clinical, ["b", "b", "a", "a", "a"])
    assert table.loc["grade, n (%)", "Overall"].to_dict() == {"low": "3 (75.0)", "high": "1 (25.0)"}
    assert list(table.loc["grade, n (%)"].index) == ["low", "high"]
    assert table.loc[("treatment, n (%)", "None"), "a"] == "2 (100.0)"
    assert table.loc["age, median [Q1,Q3]", "Missing"].item() == 1
