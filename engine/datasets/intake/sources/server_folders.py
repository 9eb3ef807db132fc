"""Folders on the server from which the administrator lets the Import page read."""

import json
from collections.abc import Sequence
from pathlib import Path

from db.errors import UserError
from db.tables import Setting
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.intake.sources.archives import is_archive
from engine.datasets.intake.sources.files import InputFile, gather, is_junk

SETTING = "import_folders"


def allow_folders(workspace: Workspace, folders: Sequence[Path]) -> None:
    """Replace the list of server folders that may be imported from."""
    roots = [folder.expanduser().resolve() for folder in folders]
    for root in roots:
        if not root.is_dir():
            raise UserError(f"There is no folder at {root}.")
        if root.is_relative_to(workspace.root) or workspace.root.is_relative_to(root):
            raise UserError(f"The folder {root} overlaps the workspace: allow one beside it.")
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        session.merge(Setting(name=SETTING, value=json.dumps([str(root) for root in roots])))


def allowed_folders(workspace: Workspace) -> list[Path]:
    """List the folders. They may hold any dataset's files, so they are for those who see all."""
    if workspace.hides_any():
        return []
    with workspace.db.read() as session:
        setting = session.get(Setting, SETTING)
    return [Path(root) for root in json.loads(setting.value)] if setting else []


def choices_in(workspace: Workspace, folder: Path) -> list[Path]:
    """List the folders and archives one step down."""
    root = _root_of(workspace, folder)
    try:
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
        return [
            path
            for path in paths
            if path.is_dir() or (is_archive(path.name) and path.is_file())
            if not is_junk(path.name) and path.resolve().is_relative_to(root)
        ]
    except OSError as error:
        raise UserError(f"The folder cannot be read: {error.strerror}.") from error


def files_in(workspace: Workspace, path: Path, encoding: str | None = None) -> list[InputFile]:
    root = _root_of(workspace, path)
    if not path.exists():  # said without its name, which a failed job would keep
        raise UserError("The folder is no longer there.")
    return gather([path], root, encoding)


def _root_of(workspace: Workspace, path: Path) -> Path:
    workspace.db.require(UserRole.ANNOTATOR)
    for root in allowed_folders(workspace):
        if path.resolve().is_relative_to(root):
            return root
    raise UserError("The administrator has not allowed imports from that folder.")
