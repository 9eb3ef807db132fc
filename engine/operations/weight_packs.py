"""Fetching every network ahead of time, and carrying them to a computer with no internet."""

import zipfile
import zlib
from pathlib import Path

from db.errors import UserError
from db.store import copy_whole, drafting
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.ml.networks.registry import EVERY_NETWORK, FASTSAM_FILES
from engine.ml.networks.weights import fetch, on_this_computer


def what_is_here(workspace: Workspace) -> dict[str, bool]:
    folder = workspace.models_folder
    return {network.title: bool(on_this_computer(network, folder)) for network in EVERY_NETWORK}


def download_all(workspace: Workspace, progress: Progress) -> dict[str, Path]:
    """Fetch every network. The keys are the files' names in a workspace."""
    folder = workspace.models_folder
    by_hand = {name: folder / name for name in FASTSAM_FILES if (folder / name).exists()}
    return {network.file: fetch(network, folder, progress) for network in EVERY_NETWORK} | by_hand


def pack(workspace: Workspace, path: Path, progress: Progress) -> None:
    files = download_all(workspace, progress)
    with drafting(path) as draft, zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
        for done, (name, file) in enumerate(files.items()):
            progress("Packing", done / len(files))
            archive.write(file, name)


def unpack(workspace: Workspace, path: Path, progress: Progress) -> int:
    known = {*FASTSAM_FILES, *(network.file for network in EVERY_NETWORK)}
    try:
        with zipfile.ZipFile(path) as archive:
            if not (names := sorted(known.intersection(archive.namelist()))):
                raise zipfile.BadZipFile
            for done, name in enumerate(names):
                progress("Unpacking", done / len(names))
                copy_whole(archive.open(name), workspace.models_folder / name)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError("That is no file from `wardlens models pack`, or it is damaged.") from error
    return len(names)
