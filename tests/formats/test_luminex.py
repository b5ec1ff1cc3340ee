import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.formats.luminex import read_plate
from helpers.formats.luminex_standards import with_standards

XPONENT = """Program,xPONENT,,FLEXMAP 3D
Batch,example
DataType:,Median
Location,Sample,IL6,IFNg,Total Events
"1(1,A1)",Background0,10,12.5,200
"2(1,B1)",Standard1,9000,8000,210
"3(1,C1)",007,450.5,NaN,190
"4(1,D1)",Control1,300,9500,205
DataType:,Count
Location,Sample,IFNg,IL6,Total Events
"4(1,D1)",Control1,104,101,205
"1(1,A1)",Background0,100,100,200
"2(1,B1)",Standard1,110,100,210
"3(1,C1)",007,0,190,190
DataType:,Result
Location,Sample,IL6,IFNg,Total Events
"1(1,A1)",Background0,< 0.5,NaN,200
"2(1,B1)",Standard1,990.5,N/A,210
"3(1,C1)",007,41.25,NaN,190
"4(1,D1)",Control1,30,> 500,205
DataType:,Standard Expected Concentration
Reagent,IL6,IFNg
Standard1,1000,500
DataType:,Dilution Factor
Location,Sample,Dilution Factor
"1(1,A1)",Background0,
"2(1,B1)",Standard1,
"3(1,C1)",007,2
"4(1,D1)",Control1,2
-- CRC --
CRC32: 00000000
"""
BIO_PLEX = [
    ["Type", "Well", "Description", "FI", "%CV", "Obs Conc", "Exp Conc", "Dilution", "Bead Count"],
    ["S1", "A1,B1", "Kit", 30000, 2.5, "OOR >", 500, 1, ""],
    ["B", "H1", "", 15, "", "", "", 1, 90],
    ["S1", "A1", "Kit", 30000, "", "OOR >", 500, 1, 80],
    ["X1", "A2", 111, 16, "", "OOR <", "", 4, 70],
    ["X2", "A3", "", 22.5, "", "*12.3", "", 4, 60],
    ["X3", "A4", "", 900, "", "---", "", 4, 50],
    ["X4", "A5", "", "***", "", "***", "", 4, 0],
    ["*** = Value not available"],
]


def plate(tmp_path, text=XPONENT):
    (tmp_path / "plate 1.csv").write_text(text, encoding="utf-8", newline="")
    return read_plate(tmp_path / "plate 1.csv")


def test_xponent_blocks_are_matched_by_well_and_analyte(tmp_path):
    wells = plate(tmp_path)
    assert set(wells["plate"]) == {"plate 1"}
    il6, ifng = (wells[wells["analyte"] == name] for name in ("IL6", "IFNg"))
    assert list(il6["well"]) == ["A1", "B1", "C1", "D1"]
    assert list(il6["sample"]) == ["Background0", "Standard1", "007", "Control1"]
    assert list(il6["kind"]) == ["blank", "standard", "sample", "control"]
    assert list(il6["beads"]) == [100, 100, 190, 101]
    assert list(il6["dilution"]) == [1, 1, 2, 2]
    assert list(il6["reported"]) == [0.5, 990.5, 41.25, 30]
    assert list(il6["reported_flag"]) == ["below", "", "", ""]
    np.testing.assert_array_equal(ifng["mfi"], [12.5, 8000, np.nan, 9500])
    np.testing.assert_array_equal(ifng["expected"], [np.nan, 500, np.nan, np.nan])
    assert ifng["reported_flag"].iloc[-1] == "above"
    assert wells["bead_cv"].isna().all()


def rewritten(delimiter, cell=str):
    rows = csv.reader(XPONENT.splitlines())
    return "\n".join(delimiter.join(map(cell, row)) for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + XPONENT.replace("\n", "\r\n\r\n"),
        XPONENT.replace("\n", ",,,,\n"),
        XPONENT.replace("DataType:,Count", "DATATYPE:, count "),
        rewritten(",", '"{}"'.format),
        rewritten("\t"),
        rewritten(";", lambda cell: cell.replace(".", ",")),
    ],
    ids=["windows", "padded", "case", "quoted", "tabs", "decimal commas"],
)
def test_a_file_saved_another_way_reads_alike(tmp_path, text):
    pd.testing.assert_frame_equal(plate(tmp_path, text), plate(tmp_path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patient,IL6\nA,1\n", "neither xPONENT"),
        (XPONENT.replace("Median", "Mean"), "no Median block"),
        (XPONENT.replace("450.5", "high"), "Median block holds 'high'"),
        (XPONENT.replace("450.5", "450,5"), "has 6 cells"),
        (XPONENT[: XPONENT.index('"2(1,B1)",Standard1,110')], "Count block lacks wells"),
        (XPONENT.replace('"4(1,D1)"', '"4(2,C1)"'), "twice in well C1"),
        (XPONENT.replace("007,2", "007,0"), "dilution factor"),
        (rewritten(";").replace("9000", "9.000").replace("12.5", "12,5"), "decimal or thousands"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        plate(tmp_path, text)


def test_bio_plex_sheets_and_marks(tmp_path):
    book = openpyxl.Workbook()
    for analyte in ("IL-6 (19)", "PDGF-bb (47)"):
        sheet = book.create_sheet(analyte)
        for row in (["File Name: example"], [f"Analyte: {analyte}"], [], *BIO_PLEX):
            sheet.append(row)
    book.save(tmp_path / "run.xlsx")
    wells = read_plate(tmp_path / "run.xlsx")
    assert list(wells["analyte"].unique()) == ["IL-6", "PDGF-bb"]
    wells = wells[wells["analyte"] == "IL-6"]
    assert list(wells["sample"]) == ["B", "S1", "111", "X2", "X3", "X4"]
    assert list(wells["kind"]) == ["blank", "standard", *["sample"] * 4]
    assert list(wells["reported_flag"]) == ["", "above", "below", "extrapolated", "outlier", ""]
    assert list(wells["reported"].dropna()) == [12.3]
    np.testing.assert_array_equal(wells["mfi"], [15, 30000, 16, 22.5, 900, np.nan])


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("Sample,Analyte,Concentration\nstandard1,il6,7\nControl1,IL6,3\n", [7, 500]),
        ("sample,analyte,expected\nStandard1,IL6,\n", [500]),
        ("sample,ec\nStandard1,7\n", [7, 7]),
        (",1,2\nA,B,x\nB,1/50,y\n", [0.02, 0.02]),
    ],
)
def test_standards_from_a_table_or_a_map(tmp_path, table, expected):
    (tmp_path / "standards.csv").write_text(table)
    wells = with_standards(plate(tmp_path), tmp_path / "standards.csv").dropna(subset="expected")
    assert list(wells["expected"]) == expected
    assert set(wells["well"]) == {"B1"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("sample,concentration\nStd A,7\n", "names no standard"),
        ("sample,concentration\nStandard1,7\nStandard1,8\n", "twice"),
        ("sample,amount\nStandard1,7\n", "no column 'concentration'"),
    ],
)
def test_bad_standards_are_refused(tmp_path, table, message):
    (tmp_path / "standards.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        with_standards(plate(tmp_path), tmp_path / "standards.csv")
