from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helpers.errors import InputError
from helpers.runs import copying, places
from helpers.runs.publishing import exclusive, read_folder, replace_folders, require_writable
from helpers.studies import NOTEBOOKS


def test_a_run_replaces_its_own_files_and_keeps_the_users(tmp_path):
    folder = tmp_path / "run"
    replace_folders({folder: {"old.csv": b"1", "both.csv": b"1"}})
    (folder / "notes.txt").write_bytes(b"mine")
    replace_folders({folder: {"both.csv": b"2"}})
    assert read_folder(folder) == {"both.csv": b"2", "notes.txt": b"mine"}


@pytest.mark.parametrize("failing_rename", range(4))
def test_an_interruption_at_any_rename_restores_every_folder(tmp_path, monkeypatch, failing_rename):
    folders = [tmp_path / "tables", tmp_path / "figures"]
    replace_folders({folder: {"x": b"old"} for folder in folders})
    rename, calls = Path.rename, iter(range(100))

    def interrupted(path, target):
        if next(calls) == failing_rename:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        replace_folders({folder: {"x": b"new"} for folder in folders})
    assert [read_folder(folder) for folder in tmp_path.iterdir()] == [{"x": b"old"}] * 2


def test_runs_into_one_folder_do_not_mix(tmp_path):
    folders = [tmp_path / "tables", tmp_path / "figures"]

    def publish(number):
        with exclusive(tmp_path):
            replace_folders({folder: {f"{number}.csv": b""} for folder in folders})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(publish, range(20)))
    tables, figures = map(read_folder, folders)
    assert len(tables) == 1 and tables == figures


def test_a_file_is_refused_as_the_output_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="not a folder"):
        require_writable(tmp_path / "file" / "out")


def test_copying_notebooks_never_overwrites_a_changed_one(tmp_path, monkeypatch):
    for name in NOTEBOOKS.values():
        (tmp_path / name).write_text("original")
    monkeypatch.setattr(places, "notebooks_folder", lambda: tmp_path)
    mine = copying.copy_notebooks(tmp_path / "work") / NOTEBOOKS["luad"]
    assert mine.read_text() == "original"
    mine.write_text("edited")
    with pytest.raises(InputError, match="04_luad"):
        copying.copy_notebooks(tmp_path / "work")
    assert mine.read_text() == "edited"
