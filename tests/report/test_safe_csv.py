import csv
import io

import pandas as pd

from helpers.report.safe_csv import to_csv


def rows(table, **options):
    return list(csv.reader(io.StringIO(to_csv(table, **options), newline="")))


def test_formulas_become_text_in_cells_headers_and_ids():
    table = pd.DataFrame(
        {"=a": ["=1+1", " @x", "-ve"], "b": pd.Categorical(["+x", "x", None])},
        index=pd.Index(["-id", "007", "a,\r=b"], name="@id"),
    )
    assert rows(table) == [
        ["'@id", "'=a", "b"],
        ["'-id", "'=1+1", "'+x"],
        ["007", "' @x", "x"],
        ["a,\r=b", "'-ve", ""],
    ]


def test_numbers_are_untouched():
    table = pd.DataFrame({"x": [-0.1 - 0.2, None], "mixed": [-2, "-1.5e-3"]})
    assert rows(table, index=False)[1:] == [["-0.30000000000000004", "-2"], ["", "-1.5e-3"]]


def test_every_level_of_an_index_is_covered():
    index = pd.MultiIndex.from_tuples([("=a", "+b")], names=["one", "=two"])
    assert rows(pd.DataFrame({"x": [1]}, index=index)) == [
        ["one", "'=two", "x"],
        ["'=a", "'+b", "1"],
    ]
