"""The slow half of importing a file: decode it and store its pixels. No transaction is open."""

import hashlib
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any

from db.errors import UserError
from db.words import Layout, Role
from db.workspace import Workspace
from engine.datasets.curation.classes import checked_name
from engine.datasets.decoding.details import merged
from engine.datasets.decoding.dicom_marks import Tags
from engine.datasets.decoding.pixels import CleanPicture, clean
from engine.datasets.decoding.views import unfit_view
from engine.datasets.intake.entries import Drawing, Entry, Remark
from engine.datasets.intake.labels.mask_files import read_mask
from engine.datasets.intake.labels.outlines import Frame, Outline, place
from engine.datasets.intake.people import marks_of
from engine.datasets.kinds import Traits
from engine.datasets.pictures.orphan_files import Mark, marking
from engine.datasets.pictures.stored import DECODERS
from engine.datasets.pictures.storing import NewPicture, describe_picture, repair_picture
from engine.ml.masks.rle import Rle


@dataclass(frozen=True)
class PreparedImage:
    entry: Entry = field(repr=False)
    digest: str
    new_picture: NewPicture | None
    layout: Layout
    role: Role
    columns: dict[str, Any]  # of a new image, from the file's tags and its listing
    outlines: tuple[Outline, ...]
    unfit: str | None  # why it should not train
    repaired: bool  # its picture was known, and the stored file was missing or damaged

    @property
    def claim(self) -> str:
        """A hash that is equal for two imports that say the same about a file's objects."""
        findings = self.entry.findings.in_words if self.entry.findings else ""
        said = f"{self.layout} {self.role} {self.outlines}{findings}".casefold()
        return hashlib.sha256(said.encode()).hexdigest()


def prepare_all(
    workspace: Workspace, batches: Iterable[list[Entry]], traits: Traits, role: Role | None
) -> Generator[Iterator[PreparedImage | Remark], None, None]:
    """Decode and store each batch's files. The next batch is under way while one is used.

    A batch's files are safe on disk once it has been read to its end.
    """

    def prepare(entry: Entry) -> PreparedImage | Remark:
        try:
            decoding = decoders.submit(_decoded, workspace, entry, traits, role, mark)
            prepared, data = decoding.result()
        except UserError as error:
            return Remark(entry.file.name, str(error))
        if prepared.new_picture:
            workspace.images.stage(prepared.new_picture.file, data)
        return prepared

    def synced(batch: Iterator[PreparedImage | Remark]) -> Iterator[PreparedImage | Remark]:
        names = []
        for file in batch:
            if isinstance(file, PreparedImage) and file.new_picture:
                names.append(file.new_picture.file)
            yield file
        workspace.images.sync(names)

    # A decoder holds a whole picture in memory, so it is other threads that wait for the disk.
    with (
        marking(workspace) as mark,
        ThreadPoolExecutor(DECODERS) as decoders,
        ThreadPoolExecutor(2 * DECODERS) as pool,
    ):
        started = (pool.map(prepare, batch) for batch in batches)
        try:
            yield from (synced(files) for files, _ in pairwise(chain(started, [iter(())])))
        finally:
            pool.shutdown(cancel_futures=True)


def look_at(entry: Entry, traits: Traits) -> tuple[CleanPicture, Layout, tuple[Outline, ...]]:
    """Decode a file and place its objects, storing nothing."""
    for name in entry.findings.states if entry.findings else entry.labels:
        checked_name(name)
    cleaned = clean(entry.file.read(), lossless=traits.lossless)
    layout = Layout.TABLE if entry.is_table and traits.has_tables else traits.layout
    drawing, label = entry.drawing, entry.label
    if entry.findings:  # they are the film's, and its outlines only show where
        unnamed = tuple(replace(item, label=None) for item in drawing.annotations)
        drawing, label = replace(drawing, annotations=unnamed), None
    return cleaned, layout, outlines_of(drawing, label, layout, cleaned)


def _decoded(
    workspace: Workspace, entry: Entry, traits: Traits, role: Role | None, mark: Mark
) -> tuple[PreparedImage, bytes]:
    cleaned, layout, outlines = look_at(entry, traits)
    tags = cleaned.tags or Tags()
    columns = _columns(workspace, tags, entry)
    digest, new = describe_picture(workspace, cleaned, mark)
    prepared = PreparedImage(
        entry,
        digest,
        new,
        layout,
        entry.role_as(role, is_table=layout is Layout.TABLE),
        columns | {"turn": None if cleaned.turn is None else cleaned.turn.value},
        outlines,
        (tags.unfit or unfit_view(columns.get("view"))) if layout is Layout.FILM else None,
        repaired=new is None and repair_picture(workspace, digest, cleaned, mark),
    )
    return prepared, cleaned.data


def outlines_of(
    drawing: Drawing, label: str | None, layout: Layout, picture: Frame
) -> tuple[Outline, ...]:
    """Place a drawing's objects. `label` is for unlabelled ones, or else the whole image."""
    if drawing.mask:
        drawing = read_mask(drawing.mask, is_table=layout is Layout.TABLE)
    placed = [place(item, drawing.size, picture) for item in drawing.annotations]
    if label and len(placed) == 1 and (placed[0].label or label).casefold() != label.casefold():
        raise UserError("The sheet and the annotations disagree about its label.")
    outlines = tuple(replace(outline, label=outline.label or label) for outline in placed)
    if not outlines:
        return (Outline(label),) if label else ()
    return _as_one_film(outlines) if layout is Layout.FILM else outlines


def _columns(workspace: Workspace, tags: Tags, entry: Entry) -> dict[str, Any]:
    """Build an image's columns from its tags and its listing, which takes precedence."""
    pseudonym, listed = workspace.pseudonym, entry.details
    person = tags.person
    if entry.ignores_tagged_patient or not tags.patient:
        tags, person = replace(tags, patient=entry.named_patient), ("", "", entry.issuer)
    tagged, _ = merged({}, tags, pseudonym, replace=True)
    code = tagged["tagged_patient"] = tags.patient and pseudonym(tags.patient)
    changes, _ = merged(tagged, listed, pseudonym, replace=True)
    # Hashed with the id, a name or a date cannot be followed from one patient to another.
    marks = code and marks_of(person, lambda text: pseudonym(f"{code} {text}"))
    return (tagged | changes) | {
        "burned_in": tags.burned_in or listed.burned_in,
        "person": marks or None,
        "kin": entry.kin and workspace.keyed_hash(entry.kin),
    }


def _as_one_film(outlines: tuple[Outline, ...]) -> tuple[Outline, ...]:
    """Join a film's outlines into one object. They must agree on a label."""
    if len({(outline.label or "").casefold() for outline in outlines}) > 1:
        raise UserError("It has objects of several classes, but a film takes one label.")
    masks = [outline.mask for outline in outlines if outline.mask]
    mask = Rle.union(masks) if masks else None
    return (replace(outlines[0], box=mask.box if mask else None, mask=mask),)
