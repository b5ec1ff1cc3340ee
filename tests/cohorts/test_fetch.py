"""Fetching, from a server that each test starts on the loopback interface."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
import rdata

from helpers.cohorts.conversions import CONVERSIONS
from helpers.cohorts.fetch import fetch
from helpers.cohorts.public import Download, public_file, read_manifest
from helpers.errors import InputError
from helpers.formats.matrices import read_matrix
from helpers.formats.tables import read_table

PCBIL, CONTENT = "histotype/pcbil_raw.csv", b"CK7,Class\n90,pancreas\n"


class Producer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.is_down:
            return
        if (body := self.server.files.get(self.path[1:])) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Producer) as server:
        server.files, server.asked, server.withheld, server.is_down = {}, [], 0, False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def get(server, tmp_path):
    """Fetches some of the manifest's files, with every address moved to the server."""

    def get(*names, sha256=None):
        real = read_manifest()
        downloads = {
            name: Download(
                url=f"http://127.0.0.1:{server.server_port}/{name}", sha256=(sha256 or {}).get(name)
            )
            for name in real.downloads
        }
        files = {name: entry for name, entry in real.files.items() if name in names}
        fetch(
            [], tmp_path / "raw", real.model_copy(update={"downloads": downloads, "files": files})
        )
        return [tmp_path / "raw" / name for name in names]

    return get


def kept(tmp_path):
    return [path.name for path in (tmp_path / "raw").rglob("*") if path.is_file()]


def test_a_file_is_fetched_checked_and_not_fetched_again(server, get):
    server.files["pcbil_raw.csv"] = CONTENT
    for _ in range(2):
        (path,) = get(PCBIL, sha256={"pcbil_raw.csv": hashlib.sha256(CONTENT).hexdigest()})
    assert path.read_bytes() == CONTENT
    assert server.asked == ["/pcbil_raw.csv"]


def test_a_wrong_checksum_keeps_nothing(server, get, tmp_path):
    server.files["pcbil_raw.csv"] = CONTENT
    with pytest.raises(InputError, match="wrong checksum"):
        get(PCBIL, sha256={"pcbil_raw.csv": "0" * 64})
    assert kept(tmp_path) == []


def test_a_download_cut_short_keeps_nothing_even_without_a_checksum(server, get, tmp_path):
    server.files["pcbil_raw.csv"], server.withheld = CONTENT, 100
    with pytest.raises(InputError, match="did not arrive"):
        get(PCBIL)
    assert kept(tmp_path) == []


def test_with_no_answer_the_message_says_what_to_put_where_and_that_works(server, get, tmp_path):
    server.is_down = True
    by_hand = tmp_path / "raw" / "downloads" / "pcbil_raw.csv"
    with pytest.raises(InputError) as refusal:
        get(PCBIL)
    assert f"/pcbil_raw.csv and save it as {by_hand}." in str(refusal.value)
    by_hand.write_bytes(CONTENT)
    assert get(PCBIL)[0].read_bytes() == CONTENT


def test_one_failure_does_not_stop_the_rest(server, get, tmp_path):
    server.files["pcbil_raw.csv"] = CONTENT
    with pytest.raises(InputError, match="HTTP 404"):
        get("luad/immune/TIL10_signature.txt", PCBIL)
    assert (tmp_path / "raw" / PCBIL).is_file()


def test_a_download_in_another_layout_makes_no_file(server, get, tmp_path):
    server.files["gencode.gene.info.v22.tsv"] = b"<html>\nMoved\n</html>\n"
    with pytest.raises(InputError, match="could not be made"):
        get("luad/tcga/gencode_v22_genes.tsv.gz")
    assert kept(tmp_path) == ["gencode.gene.info.v22.tsv"]


def test_xenas_logged_counts_become_counts_and_library_sizes(server, get):
    samples = ["TCGA-05-4244-01B", "TCGA-05-4244-01A", "TCGA-05-4244-11A"]
    counts = pd.DataFrame(
        [[0, 5027, 3], [1, 2, 4], [9, 9, 9]], ["G1", "G2", "__ambiguous"], samples
    )
    logged = np.log2(counts + 1).to_csv(sep="\t", index_label="Ensembl_ID")
    server.files["TCGA-LUAD.htseq_counts.tsv.gz"] = gzip.compress(logged.encode())
    server.files["gencode.gene.info.v22.tsv"] = (
        b"gene_id\tgene_name\tgene_type\texon_length\nG1\tA\tprotein_coding\t9\nG2\tB\tlincRNA\t8\n"
    )
    names = ["luad_htseq_counts.tsv.gz", "gencode_v22_genes.tsv.gz", "luad_rnaseq_samples.tsv"]
    matrix, genes, libraries = get(*(f"luad/tcga/{name}" for name in names))
    np.testing.assert_array_equal(read_matrix(matrix).values.T, counts[:2])
    assert list(read_table(genes)["length"]) == [9, 8]
    assert list(read_table(libraries)["fpkm_library_size"]) == [0, 5027, 3]
    assert list(read_table(libraries)["preferred_tumor"]) == [0, 1, 0]


def test_the_clinical_data_resources_sheets_are_joined_and_filtered(server, get, tmp_path):
    patients = pd.DataFrame({"bcr_patient_barcode": ["A", "B"], "type": ["OV", "LUAD"]}, [1, 2])
    with pd.ExcelWriter(tmp_path / "cdr.xlsx") as book:
        patients.assign(OS=[1, 0]).to_excel(book, sheet_name="TCGA-CDR")
        patients.assign(PFS=["#N/A", 1]).to_excel(book, sheet_name="ExtraEndpoints")
    server.files["TCGA-CDR-SupplementalTableS1.xlsx"] = (tmp_path / "cdr.xlsx").read_bytes()
    both, ovarian = get("luad/tcga/tcga_cdr.tsv.gz", "serum/tcga_cdr_ov.tsv.gz")
    assert read_table(both).iloc[1].tolist() == ["B", "LUAD", 0, 1]
    assert read_table(ovarian).to_numpy().tolist() == [["A", "OV", 1]]
    assert len(server.asked) == 1


def test_an_r_data_frame_becomes_a_table(server, get, tmp_path):
    arrays = pd.DataFrame({"bcr_patient_barcode": ["A", "B"], "ER-alpha": [0.25, np.nan]})
    rdata.write_rda(tmp_path / "r.rda", {"OV.RPPA": arrays})
    server.files["OV.RPPA.rda"] = (tmp_path / "r.rda").read_bytes()
    pd.testing.assert_frame_equal(read_table(*get("serum/tcga_ov_rppa.tsv.gz")), arrays)


def test_z_scores_are_undone(server, get, tmp_path):
    for name, held in {
        "training_feature_means": np.array([10.0, 20]),
        "training_feature_sds": np.array([2.0, 3]),
        "x_train_scaled": pd.DataFrame({"G1": [1.0], "G2": [0.0]}, ["B"]),
        "x_test_scaled": pd.DataFrame({"G1": [-1.0], "G2": [2.0]}, ["A"]),
    }.items():
        rdata.write_rds(tmp_path / "r.rds", held)
        server.files[f"ucec_{name}.rds"] = (tmp_path / "r.rds").read_bytes()
    matrix = read_matrix(*get("endometrial/tcga_ucec_rnaseq_top1000_log2cpm.tsv.gz"))
    assert matrix.values.to_dict() == {"G1": {"A": 8, "B": 12}, "G2": {"A": 26, "B": 20}}


def test_each_entry_can_be_made_from_what_comes_before_it_or_says_why_not():
    manifest = read_manifest()
    available = {*manifest.downloads}
    for name, entry in manifest.files.items():
        assert {*entry.inputs} <= available and entry.convert in {"copy", *CONVERSIONS}, name
        assert entry.inputs or entry.note, name
        if entry.inputs:
            available.add(name)


def test_a_missing_file_says_what_to_put_where(tmp_path):
    with pytest.raises(InputError, match=r"pcbil_raw.csv is missing. Run `compendium fetch ihc"):
        public_file(tmp_path, PCBIL)
    with pytest.raises(InputError, match=r"cannot be fetched.*sample_type.*acc=GSE8842"):
        public_file(tmp_path, "histotype/GSE8842_samples.tsv")


def test_an_unknown_study_is_refused_before_any_download(tmp_path):
    without_addresses = read_manifest().model_copy(update={"downloads": {}})
    with pytest.raises(InputError, match="Did you mean 'luad'"):
        fetch(["laud"], tmp_path, without_addresses)


@pytest.mark.public
def test_the_snapshot_holds_every_file_and_matches_the_checksums(public_data):
    manifest = read_manifest()
    for name, entry in manifest.files.items():
        content = (public_data / name).read_bytes()
        if entry.inputs and entry.convert == "copy" and not entry.note:
            if name.endswith(".gz") and not entry.inputs[0].endswith(".gz"):
                content = gzip.decompress(content)
            assert hashlib.sha256(content).hexdigest() == manifest.downloads[entry.inputs[0]].sha256


@pytest.mark.public
def test_the_real_workbooks_convert_to_the_snapshots_tables(server, get, public_data):
    for book in (
        "luad/tcga/TCGA-CDR-SupplementalTableS1",
        "ovarian/tcga/TCGA-OV-Clinical-Table_S1.2",
    ):
        server.files[f"{book.split('/')[-1]}.xlsx"] = (public_data / f"{book}.xlsx").read_bytes()
    names = ["luad/tcga/tcga_cdr.tsv.gz", "serum/tcga_cdr_ov.tsv.gz"]
    names += ["ovarian/tcga/clinical_cdr.tsv", "ovarian/tcga/clinical_nature2011_tableS1.2.tsv"]
    for name, path in zip(names, get(*names), strict=True):
        made, held = (read_table(p, missing=["Missing"]) for p in (path, public_data / name))
        pd.testing.assert_frame_equal(made, held)
