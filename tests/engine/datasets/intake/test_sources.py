import pytest

from db.errors import UserError
from engine.datasets.decoding import limits
from engine.datasets.intake.sources import archives
from engine.datasets.intake.sources.files import InputFile, gather, unpack
from engine.datasets.intake.sources.server_folders import allow_folders, choices_in, files_in
from tests.hospital import dicom, write, zipped
from tests.support import bring_in, encoded, labels_of, noise, save


def png(seed):
    return encoded(noise(seed))


def unpacked(data):
    return unpack([InputFile("films.zip", lambda: data)])


def test_a_zip_imports_like_its_folder(workspace, tmp_path):
    files = {
        "Ward 3/scalpel/": b"",
        "Ward 3/scalpel/day 1/1.PNG": png(0),
        "Ward 3\\syringe\\1.PNG": png(1),
        "Ward 3/syringe/Thumbs.db": b"junk",
        "Ward 3/syringe/~$labels.xlsx": b"junk",
        "__MACOSX/Ward 3/syringe/._1.PNG": b"junk",
        "Ward 3/more.zip": zipped({}),
    }
    write(tmp_path, {"kit.ZIP": zipped(files)})
    dataset, report = bring_in(workspace, tmp_path / "kit.ZIP")
    assert labels_of(workspace, dataset) == {
        "Ward 3/scalpel/day 1/1.PNG": ["scalpel"],
        "Ward 3/syringe/1.PNG": ["syringe"],
    }
    assert [remark.file for remark in report.skipped] == ["Ward 3/more.zip"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"], ids=["macOS", "Windows"])
def test_names_that_a_zip_does_not_mark_as_utf8_are_read(encoding):
    name = "Søm/Größe.png".encode(encoding)
    stand_in = "x" * len(name)
    (file,) = unpacked(zipped({stand_in: b""}).replace(stand_in.encode(), name))
    assert file.name == "Søm/Größe.png"


def test_each_of_several_zips_keeps_its_own_files_and_sheet(workspace, tmp_path):
    zips = {
        f"{label}.zip": zipped({"1.dcm": dicom(seed), "labels.csv": f"file,label\n1.dcm,{label}"})
        for seed, label in enumerate("abcdefghij")
    }
    dataset, _ = bring_in(workspace, write(tmp_path / "in", zips), kind="radiograph")
    assert labels_of(workspace, dataset) == {f"{name}/1.dcm": [name[0]] for name in zips}


def test_a_name_in_a_zip_writes_nowhere(workspace, tmp_path):
    files = {"../../up.png": png(0), f"{tmp_path}/absolute.png": png(1)}
    folder = write(tmp_path / "a/b", {"in.zip": zipped(files)})
    assert bring_in(workspace, folder)[1].added == 2
    assert [*tmp_path.rglob("up.png"), *tmp_path.rglob("absolute.png")] == []


def test_a_damaged_file_in_a_zip_costs_only_itself(workspace, tmp_path):
    data = bytearray(zipped({"1.png": png(0), "2.png": png(1)}))
    data[200] ^= 0xFF
    _, report = bring_in(workspace, write(tmp_path / "in", {"a.zip": bytes(data)}))
    assert (report.added, [r.reason for r in report.skipped]) == (
        1,
        ["It is damaged inside its zip."],
    )


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [("MAX_ZIP_FILES", 1, "1 files a zip"), ("MAX_ZIP_GIGABYTES", 0.001, "GB a zip")],
)
def test_a_zip_past_a_limit_is_refused_whole(monkeypatch, limit, value, reason):
    monkeypatch.setattr(archives, limit, value)
    (file,) = unpacked(zipped({"1.png": bytes(2**20), "2.png": bytes(2**20)}))
    assert reason in file.refusal


def test_a_file_in_a_zip_counts_at_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_MEGABYTES", 1)
    with pytest.raises(UserError, match="limit of 1 MB"):
        unpacked(zipped({"1.png": bytes(2**21)}))[0].read()


def test_a_cut_or_locked_zip_is_refused_with_its_reason():
    data = bytearray(zipped({"1.png": png(0)}))
    assert "damaged" in unpacked(bytes(data[:-30]))[0].refusal
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    assert "password" in unpacked(bytes(data))[0].refusal


def test_nothing_leads_out_of_an_allowed_server_folder(workspace, tmp_path):
    allowed, private = tmp_path / "allowed", tmp_path / "private"
    save(noise(0), allowed / "ward/1.png")
    (allowed / "file.png").symlink_to(save(noise(1), private / "2.png"))
    (allowed / "folder").symlink_to(private)
    with pytest.raises(UserError, match="not allowed"):
        files_in(workspace, allowed)
    allow_folders(workspace, [allowed])
    assert choices_in(workspace, allowed) == [allowed / "ward"]
    assert [file.name for file in files_in(workspace, allowed) if not file.refusal] == [
        "ward/1.png"
    ]
    assert len([file for file in gather([allowed]) if not file.refusal]) == 3
    for path in (private, allowed / "folder", allowed / "../private"):
        with pytest.raises(UserError, match="not allowed"):
            files_in(workspace, path)
    with pytest.raises(UserError, match="overlaps the workspace"):
        allow_folders(workspace, [tmp_path])
