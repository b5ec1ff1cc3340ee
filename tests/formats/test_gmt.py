import pytest

from helpers.errors import InputError
from helpers.formats.gmt import read_gmt

CLEAN = "GO:0000001\tfirst term\tNA\tTP53\nsecond\t\t007\n"
FROM_A_SPREADSHEET = (
    '\ufeffGO:0000001\t"first term"\tNA \tTP53\tTP53\r\n\t\t\r\nsecond\t\t007\t\t\r\n'
)


@pytest.mark.parametrize("text", [CLEAN, FROM_A_SPREADSHEET])
def test_reads_sets_with_genes_as_text(tmp_path, text):
    (path := tmp_path / "sets.gmt").write_bytes(text.encode())
    assert read_gmt(path).to_numpy().tolist() == [
        ["GO:0000001 first term", "NA"],
        ["GO:0000001 first term", "TP53"],
        ["second", "007"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,,TP53\n", "Line 1.*tabs"), (CLEAN + CLEAN, "two sets named"), ("\n", "no gene set")],
)
def test_refuses_what_is_not_gmt(tmp_path, text, message):
    (path := tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_gmt(path)
