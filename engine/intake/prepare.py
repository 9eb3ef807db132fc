"""The slow half of importing a file: decode it and store its pixels. No transaction is open."""

import hashlib
from dataclasses import dataclass, field

from db.errors import UserError
from db.tables import Picture
from db.words import Kind, Layout, Role
from db.workspace import Workspace
from engine.curation.classes import checked_name
from engine.evaluation.copies import sketch
from engine.intake.coco import Outline, place
from engine.intake.entries import Entry
from engine.intake.pixels import clean, in_eight_bits
from engine.masks.rle import Rle
from engine.pictures import save_thumbnail


@dataclass(frozen=True)
class Prepared:
    name: str = field(repr=False)
    picture: Picture
    layout: Layout
    role: Role
    details: dict[str, str | None]  # the image's patient (as a pseudonym), source and view
    outlines: tuple[Outline, ...]

    @property
    def claim(self) -> str:
        """Equal for two imports that say the same about a file."""
        said = f"{self.layout} {self.role} {self.details} {self.outlines}".casefold()
        return hashlib.sha256(said.encode()).hexdigest()


def prepare(workspace: Workspace, entry: Entry, kind: Kind, role: Role | None) -> Prepared:
    if entry.refusal:
        raise UserError(entry.refusal)
    for label in entry.labels:
        checked_name(label)
    cleaned = clean(entry.file.read(), lossless=kind is Kind.RADIOGRAPH)
    outlines = tuple(place(item, entry.annotated_size, cleaned) for item in entry.annotations)
    if entry.label:
        outlines = (Outline(entry.label),)
    if kind is Kind.RADIOGRAPH:
        layout, outlines = Layout.FILM, _as_one_film(outlines)
    else:
        layout = Layout.TABLE if entry.is_table else Layout.SINGLE

    digest = cleaned.digest
    with workspace.db.read() as session:
        picture = session.get(Picture, digest)
    if picture is None:
        file = workspace.images.put(cleaned.data, cleaned.suffix)
        save_thumbnail(workspace, digest, cleaned.image)
        width, height = cleaned.image.size
        picture = Picture(
            digest=digest,
            file=file,
            width=width,
            height=height,
            bits=cleaned.bits,
            sketch=sketch(in_eight_bits(cleaned.image)),
        )

    patient = workspace.pseudonym(entry.patient) if entry.patient else None
    return Prepared(
        entry.file.name,
        picture,
        layout,
        role or (Role.TEST if layout is Layout.TABLE or entry.is_test else Role.TEACH),
        {"patient": patient, "source": entry.source, "view": entry.view},
        outlines,
    )


def _as_one_film(outlines: tuple[Outline, ...]) -> tuple[Outline, ...]:
    """A film is one object, so its outlines must agree on a label, and their masks are joined."""
    if not outlines:
        return ()
    if len({(outline.label or "").casefold() for outline in outlines}) > 1:
        raise UserError("It has objects of several classes, but a film takes one label.")
    masks = [outline.mask for outline in outlines if outline.mask]
    mask = Rle.union(masks) if masks else None
    return (Outline(outlines[0].label, mask.box if mask else None, mask),)
