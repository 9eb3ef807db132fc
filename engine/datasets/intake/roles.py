"""Which images teach and which only test, by their folders, lists of files and sheets."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from db.errors import UserError
from db.words import Role
from engine.basics.wording import counted
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Entry, Remark
from engine.datasets.intake.labels.headers import header_key
from engine.datasets.intake.labels.sheets import Row
from engine.datasets.intake.layouts.tree import Tree, folders_of
from engine.datasets.intake.paths.splits import (
    folder_roles,
    listing_roles,
    role_of,
    roles_among,
    strictest,
)
from engine.datasets.intake.sources.files import InputFile

SPLIT_HEADERS = {"split", "datasplit", "subset", "set", "dataset", "partition", "use", "usage"}
VOC_LISTS = "imagesets"


def find_lists(tree: Tree, claimed: set[InputFile]) -> list[InputFile]:
    """Find the lists of a split's files, such as `test.txt`, and Pascal VOC's other lists."""
    texts = (file for file in tree.with_suffix(".txt") if file not in claimed)
    return [file for file in texts if _role_of_list(file) or VOC_LISTS in folders_of(file)]


def add_roles(draft: Draft, tree: Tree, lists: Sequence[InputFile]) -> None:
    """Give each image its role. If anything calls it a test image, it is one."""
    listed: dict[InputFile, Role | None] = {}
    for file, role in _listed_roles(draft, tree, lists):
        listed[file] = strictest(listed.get(file), role)
    of_folders = folder_roles([file.name for file in draft.entries])
    of_sheets = listing_roles({sheet.name for sheet in draft.plan.sheets})
    of_given = _roles_of_given_folders(draft.files)
    in_test_folder = 0

    def with_role(entry: Entry, of_file: Role | None) -> Entry:
        role = strictest(entry.role, of_file, *_roles_in_row(entry, of_sheets))
        return entry if role is entry.role else replace(entry, role=role)

    for file in draft.files:
        if file not in draft.exported:
            of_folder = strictest(
                of_given.get(file), *map(of_folders.get, file.name.split("/")[:-1])
            )
            in_test_folder += of_folder is Role.TEST
            of_file = strictest(of_folder, listed.get(file))
            draft.entries[file] = [with_role(entry, of_file) for entry in draft.entries[file]]
    if in_test_folder and draft.options.role is None:
        images = counted(in_test_folder, "image")
        draft.plan.notes.append(f"In a test folder, so never teaching: {images}.")


def _roles_of_given_folders(files: Sequence[InputFile]) -> dict[InputFile, Role]:
    """Read splits that were given one by one, so are in no name. `test` alone may be a trial."""
    given = {
        file: "".join(file.path.parts[: -1 - file.name.count("/")][-1:])
        for file in files
        if file.path
    }
    roles = roles_among(set(given.values()))
    return {file: roles[name] for file, name in given.items() if name in roles and len(roles) > 1}


def _role_of_list(file: InputFile) -> Role | None:
    return role_of(PurePosixPath(file.name).stem)


def _listed_roles(
    draft: Draft, tree: Tree, lists: Sequence[InputFile]
) -> Iterator[tuple[InputFile, Role]]:
    for file in lists:
        if (role := _role_of_list(file)) is None:
            continue
        try:
            lines, found = list(filter(None, tree.lines(file))), []
            for line in lines:
                with suppress(UserError):
                    found.append(draft.images.named(line, file.name))
            if lines and not found:
                raise UserError("It is named as a split's list, but lists none of these images.")
        except UserError as error:
            draft.plan.skipped.append(Remark(file.name, str(error)))
            continue
        yield from ((image, role) for image in found)


def _roles_in_row(entry: Entry, of_sheets: dict[str, Role]) -> Iterator[Role | None]:
    if isinstance(row := entry.details, Row):
        yield of_sheets.get(row.sheet)
        for header, cell in row.rest.items():
            if (role := role_of(cell)) and header_key(header) in SPLIT_HEADERS:
                yield role
