import gzip

import numpy as np
import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.formats import files, tables
from helpers.formats.cells import as_levels, as_numbers, as_yes_no, find_column
from helpers.formats.tables import read_table

CLEAN = "id,age,drug\n007,61.5,None\n1E5,,taxol\nNA12878,48,\n"
EXPECTED = pd.DataFrame(
    {"id": ["007", "1E5", "NA12878"], "age": [61.5, np.nan, 48], "drug": ["None", "taxol", np.nan]}
)
SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "a title": "Ovarian cohort\n\n" + CLEAN,
    "a padded title": "Ovarian cohort,,\n,,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comment rows": "#Id,Age,Drug\n#STRING,NUMBER,STRING\n" + CLEAN,
    "stray spaces": CLEAN.replace(",", " , "),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "biotab": CLEAN.replace("drug\n", "drug\na,b,c\nCDE_ID:,CDE_ID:1,CDE_ID:2\n"),
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_as_people_save_it_reads_as_the_clean_file(write, way):
    pd.testing.assert_frame_equal(read_table(write(SAVED_AS[way])), EXPECTED)


def test_gzip_workbooks_and_parquet_read_as_the_clean_file(write, tmp_path):
    write(gzip.compress(CLEAN.encode()), "t.csv.gz")
    EXPECTED.set_index("id").to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        EXPECTED.to_excel(book, sheet_name="Patients", index=False, startrow=3, startcol=1)
        book.sheets["Patients"]["A1"] = "Ovarian cohort"
    for name in ("t.csv.gz", "t.parquet", "t.xlsx"):
        pd.testing.assert_frame_equal(read_table(tmp_path / name), EXPECTED)
    with pytest.raises(InputError, match="Did you mean 'Patients'"):
        read_table(tmp_path / "t.xlsx", sheet="patient")


@pytest.mark.parametrize("word", ["[Not Available]", "[Discrepancy]", "#N/A", "NA", "null", " "])
def test_words_for_missing(write, word):
    table = read_table(write(f"n,a,b\n1,{word},{word}\n2,3,x\n"))
    assert table.iloc[0, 1:].isna().all() and table["a"].dtype == float


def test_columns_are_found_in_any_case_and_named_ids_stay_text(write):
    table = read_table(write("Code,  Tumour  SIZE \n007,3\n"), id="code")
    assert table.loc["007", find_column(table.columns, "tumour size", "")] == 3
    with pytest.raises(InputError, match="Did you mean 'Code'"):
        read_table(write("Code,x\n1,2\n"), id="cod")


@pytest.mark.parametrize("stray", ["<0.5", "pending", "inf", "#DIV/0!", '"1,234"'])
def test_a_stray_cell_is_refused_by_name_and_never_made_missing(write, stray):
    column = read_table(write(f"n,psa\n1,2.5\n2,{stray}\n"))["psa"]
    with pytest.raises(InputError, match=f"table.csv: column 'psa' holds '{stray.strip(chr(34))}'"):
        as_numbers(column, "table.csv")


def test_a_point_that_may_part_thousands_is_not_guessed(write):
    with pytest.raises(InputError, match="could be a decimal or thousands"):
        read_table(write("n;days\n1;1.234\n2;987\n"))
    assert read_table(write("n;days\n1;1.234\n"), decimal=".")["days"][0] == 1.234
    with pytest.raises(InputError, match="thousands separators"):
        as_numbers(read_table(write("n;days\n1,5;1.234\n2;987\n"))["days"], "")


def test_levels_and_answers_ignore_case_and_spaces():
    assert list(as_levels(pd.Series(["Stage I", "stage  i", "Stage I", "II"])).cat.codes) == [
        1,
        1,
        1,
        0,
    ]
    assert list(as_yes_no(pd.Series(["Yes", "FALSE", 1.0]), "")) == [1, 0, 1]
    with pytest.raises(InputError, match="'maybe'"):
        as_yes_no(pd.Series(["yes", "maybe"]), "")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "t.csv", "starting '7,8' has 2 cells"),
        ('a,b\n1,"open\n2,x\n3,y\n', "t.csv", "quotation mark"),
        ("a,b,a\n1,2,3\n", "t.csv", "several columns called 'a'"),
        ("a,b\né,1\n".encode("cp1252"), "t.csv", "not UTF-8"),
        (CLEAN.encode("utf-16"), "t.csv", "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "t.csv.gz", "cut short"),
        (CLEAN, "t.xlsx", "cannot be read as a workbook"),
        (CLEAN, "t.parquet", "cannot be read as Parquet"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(write, content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(write(content, name))


def test_another_encoding_can_be_named(write):
    assert read_table(write("a,b\né,1\n".encode("cp1252")), encoding="cp1252")["a"][0] == "é"


@pytest.mark.parametrize(
    ("module", "limit"),
    [(files, "MAX_FILE_BYTES"), (files, "MAX_LINE_CHARACTERS"), (tables, "MAX_ROWS")],
)
def test_a_file_past_a_limit_is_refused(write, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="past the limit of 2 "):
        read_table(write(CLEAN))


@pytest.mark.parametrize(
    "text", ["age;ca125\n50;1,250\n60;35\n", 'cores,ca125\n"1,2","1,250"\n"2,4",35\n']
)
def test_a_comma_that_may_part_thousands_is_not_guessed(write, text):
    with pytest.raises(InputError, match="'1,250' could be a decimal or thousands"):
        read_table(write(text))
    assert list(read_table(write(text), decimal=",")["ca125"]) == [1.25, 35]


@pytest.mark.parametrize(
    "text", ["n;x\n1;1,250\n2;35,000\n", "n;x\n1,5;1,250\n2;35\n", 'n,x\n1,"1,25"\n2,35\n']
)
def test_plain_decimal_commas_are_read(write, text):
    assert list(read_table(write(text))["x"]) == [1.25, 35]
