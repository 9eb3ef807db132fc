import os
import tarfile
from functools import partial

import pytest

from db.errors import UserError
from engine.datasets.decoding import limits
from engine.datasets.intake.sources import members
from engine.datasets.intake.sources.files import InputFile, gather, unpack
from engine.datasets.intake.sources.server_folders import allow_folders, choices_in, files_in
from tests.fuzzing import fuzz
from tests.hospital import deflate64_zipped, dicom, seven_zipped, tarred, write, zipped
from tests.support import bring_in, encoded, labels_of, noise, save

PACKERS = {
    "films.zip": zipped,
    "large.zip": deflate64_zipped,
    "films.7z": seven_zipped,
    "misnamed.zip": seven_zipped,
    "films.tar": tarred,
    "films.TAR.GZ": partial(tarred, compression="gz"),
    "films.tar.bz2": partial(tarred, compression="bz2"),
}


def png(seed):
    return encoded(noise(seed))


def unpacked(data, name="films.zip", encoding=None):
    return unpack([InputFile(name, lambda: data)], encoding)


@pytest.mark.parametrize("name", PACKERS)
def test_every_kind_of_archive_gives_its_files(name):
    far = os.urandom(40_000)  # repeated further back than plain Deflate can reach
    files = {"b/2.png": far * 2, "a/empty": b"", "a/1.png": png(0)}
    found = unpacked(PACKERS[name](files), name)
    assert [(file.name, file.read()) for file in found] == sorted(files.items())
    assert found[0].open().read(4) == png(0)[:4]


@pytest.mark.parametrize("name", ["films.7z", "large.zip", "films.TAR.GZ"])
def test_an_archive_imports_with_its_classes(workspace, tmp_path, name):
    data = PACKERS[name]({"normal/a.png": png(0), "pneumonia/b.png": png(1)})
    dataset, _ = bring_in(workspace, write(tmp_path, {name: data}) / name, kind="radiograph")
    assert labels_of(workspace, dataset) == {
        "normal/a.png": ["normal"],
        "pneumonia/b.png": ["pneumonia"],
    }


def test_what_is_unpacked_lies_nowhere_in_the_clear():
    spool = members.Spool()
    reads = [spool.keep(data) for data in (b"Jane Doe" * 9, b"John Roe" * 9)]
    assert [read() for read in reads] == [b"Jane Doe" * 9, b"John Roe" * 9]
    spool._file.seek(0)
    assert b"Jane Doe" not in spool._file.read()


@pytest.mark.parametrize(
    ("name", "reason"),
    [("clip.MP4", "videos are not read"), ("a.rar", "unpack it"), ("a.7z.001", "unpack it")],
)
def test_what_is_never_read_is_refused_by_its_kind(name, reason):
    assert reason in unpacked(b"", name)[0].refusal
    assert reason in unpacked(zipped({name: b""}))[0].refusal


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


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [
        ("utf-8", ["Größe", "Søm"]),  # from macOS
        ("cp850", ["Größe", "Søm"]),
        ("cp866", ["норма", "пневмония"]),
        ("cp932", ["正常", "肺炎", "表示"]),  # the last has a backslash among its bytes
    ],
)
def test_names_in_an_unmarked_encoding_are_read(tmp_path, encoding, classes):
    names = sorted(f"{name}/a.png" for name in classes)
    raw = [name.encode(encoding) for name in names]
    stand_ins = [str(number) * len(name) for number, name in enumerate(raw)]
    zip_data = zipped(dict.fromkeys(stand_ins, b""))
    for stand_in, name in zip(stand_ins, raw, strict=True):
        zip_data = zip_data.replace(stand_in.encode(), name)
    tar_data = tarred(dict.fromkeys(names, b""), encoding=encoding, format=tarfile.GNU_FORMAT)
    folder = write(tmp_path / "in", dict.fromkeys(map(os.fsdecode, raw), b""))
    for files in (unpacked(zip_data), unpacked(tar_data, "a.tar"), gather([folder])):
        assert sorted(file.name for file in files) == names
        assert files[0].name_encoding == (None if encoding == "utf-8" else encoding)


def test_the_encoding_of_names_can_be_named():
    data = zipped({"xxx/a.png": b""}).replace(b"xxx", "ОГК".encode("koi8-r"))
    (file,) = unpacked(data, encoding="koi8-r")
    assert (file.name, file.name_encoding) == ("ОГК/a.png", None)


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


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [("MAX_ARCHIVE_FILES", 1, "1 files an"), ("MAX_ARCHIVE_GIGABYTES", 1e-6, "GB an archive")],
)
def test_an_archive_past_a_limit_is_refused_whole(monkeypatch, name, limit, value, reason):
    monkeypatch.setattr(limits, limit, value)
    (file,) = unpacked(PACKERS[name]({"1.png": bytes(1000), "2.png": bytes(1000)}), name)
    assert reason in file.refusal


@pytest.mark.parametrize("name", PACKERS)
def test_a_file_in_an_archive_counts_at_its_unpacked_size(monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_FILE_MEGABYTES", 0.01)
    large, small = unpacked(PACKERS[name]({"1.png": bytes(2**15), "2.png": b"small"}), name)
    assert small.read() == b"small"
    with pytest.raises(UserError, match="larger than the limit"):
        large.read()


def test_a_tar_that_is_cut_between_two_files_is_not_taken_for_whole():
    data = tarred({"1.png": b"one", "2.png": b"two"})
    assert "damaged" in unpacked(data[:1024], "a.tar")[0].refusal


def test_a_locked_7z_is_refused():
    assert "password" in unpacked(seven_zipped({"1": b"1"}, password="x"), "a.7z")[0].refusal


def test_a_damaged_archive_gives_the_true_files_or_a_refusal():
    files = {"a/1.png": b"one" * 50, "a/2.png": b"two" * 50}

    def read(data):
        for file in unpacked(data):
            content = file.read()
            assert content in files.values() or data[257:262] == b"ustar"  # it has no checksums

    fuzz(read, [pack(files)[:3072] for pack in PACKERS.values()], rounds=300)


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
