import numpy as np
import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.formats import files, matrices
from helpers.formats.features import tidy_features
from helpers.formats.matrices import Matrix, read_matrix

EXPECTED = pd.DataFrame({"TP53": [np.nan, 2.5], "A, B": [-3e-2, 4]}, ["007", "1E5"])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "m.txt").write_bytes(text.encode())
        return read_matrix(tmp_path / "m.txt", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "gene\t007\t1E5\nTP53\t\t2.5\nA, B\t-3e-2\t4\n",
        '"007" "1E5"\n"TP53" NA 2.5\n"A, B" -0.03 4\n',
        '"","007","1E5"\r\n"TP53","","2.5"\r\n"A, B","-0.03","4"\r\n',
        "\ufeffExpression;;\n;;\ngene;007;1E5\nTP53;#N/A;2,5\n;;\nA, B;-0,03;4\n",
        "gene\t007\t1E5\t\nTP53 \t NA\t 2.5 \t\nA, B\t-0.03\t+4\t\n",
        'gene,007,1E5,note\nTP53,,2.5,"a, b"\n"A, B",-0.03,4,c\n',
        "#1.2\n2\t2\nName\tDescription\t007\t1E5\tx\nTP53\tp53\t\t2.5\t\nA, B\tab\t-.03\t4\t\n",
    ],
)
def test_matrices_as_tools_and_people_save_them(read, text):
    pd.testing.assert_frame_equal(read(text).values.drop("x", errors="ignore"), EXPECTED)


def test_workbooks_and_parquet_either_way_round(tmp_path):
    EXPECTED.T.to_excel(tmp_path / "m.xlsx")
    EXPECTED.to_parquet(tmp_path / "m.parquet")
    pd.testing.assert_frame_equal(read_matrix(tmp_path / "m.xlsx").values, EXPECTED)
    by_columns = read_matrix(tmp_path / "m.parquet", features_in="columns")
    pd.testing.assert_frame_equal(by_columns.values, EXPECTED)


def test_numbers_survive_exactly_across_blocks(read, monkeypatch):
    monkeypatch.setattr(matrices, "_BLOCK_CHARACTERS", 500)
    drawn = pd.DataFrame(np.random.default_rng(0).lognormal(0, 9, (400, 5))).add_prefix("s")
    np.testing.assert_array_equal(read(drawn.to_csv()).values, drawn.T)


def test_annotation_columns_are_not_samples(read):
    matrix = read("Hugo_Symbol\tEntrez_Gene_Id\tband\tA\nTP53\t7157\t17p13\t1\n")
    assert list(matrix.values.index) == ["A"]
    assert matrix.features.loc["TP53"].to_dict() == {"Entrez_Gene_Id": "7157", "band": "17p13"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g,A,B\nx,1,2\ny,3,<0.5\n", "column 'B' holds '<0.5'"),
        ("g,A,B\nx,1,2\ny,failed,4\n", "column 'A' holds 'failed'"),
        ("g,A,B\nx,1,2\ny,3,4\nz,5\n", "starting 'z,5' has 2 cells"),
        ("g,A,,B\nx,1,2,3\n", "numbers without a name"),
        ("g,A,B\n", "holds no numbers"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("module", "limit"), [(matrices, "MAX_FEATURES"), (files, "MAX_MATRIX_BYTES")]
)
def test_a_matrix_past_a_limit_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="past the limit of 1 "):
        read("g,A,B\nx,1,2\ny,3,4\n")


def test_one_name_for_each_feature():
    names = ["TP53", "1-Mar", "7-Sep", "2024-03-05", "TP53", "", "ENSG00000182378.14_PAR_Y"]
    names += ["ENSG00000182378.14", "__no_feature", "RP11-34P13.7"]
    values = pd.DataFrame([np.arange(10.0), [np.nan, *range(9)]], columns=names)
    tidy, notes = tidy_features(Matrix(values))
    assert tidy.values.to_dict("list") == {
        "TP53": [2, 3],
        "SEPT7": [2, 1],
        "MARCH5": [3, 2],
        "ENSG00000182378": [7, 6],
        "RP11-34P13.7": [9, 8],
    }
    assert len(notes) == 7 and "fit several genes: '1-Mar'." in notes[0]
    assert list(tidy_features(Matrix(values), repeats="sum")[0].values["TP53"]) == [4, 3]


def test_a_file_far_past_the_limit_is_refused_by_its_size_before_it_is_read(read, monkeypatch):
    monkeypatch.setattr(matrices, "MAX_FEATURES", 50)
    with pytest.raises(InputError, match="past the limit of 50 rows"):
        read("g,A,B\nw,1,stray\n" + "x,1,2\n" * 1000)
