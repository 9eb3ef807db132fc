"""The people who bear one patient id, described so that someone can choose between them."""

from sqlalchemy import func, select

from db.errors import UserError
from db.tables import Image
from db.workspace import Workspace
from engine.basics.wording import listed, moment
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.patients import is_of_patient, read_patient


def people_with_id(workspace: Workspace, code: str) -> dict[str, str]:
    """Map the code of everyone with this patient's id to a sentence, the earliest first.

    Names and birth dates are not stored, so it is their films that tell people apart.
    """
    with workspace.db.read() as session:
        own = select(Image.namesake_of).where(Image.tagged_patient == code)
        plain = session.scalar(own.where(Image.namesake_of.is_not(None)).limit(1)) or code
        later = select(Image.tagged_patient).where(Image.namesake_of == plain)
        others = session.scalars(later.group_by(Image.tagged_patient).order_by(func.min(Image.id)))
        people = {}
        for each in filter(None, [plain, *others]):
            query = select(Image.id, Image.source, Image.created_at).where(is_of_patient(each))
            if images := session.execute(query.order_by(Image.id)).all():
                sources = sorted({image.source for image in images if image.source})
                place = f", from {listed(sources)}" if sources else ""
                name = names_of(session, [images[0].id]).get(images[0].id, "a file")
                people[each] = (
                    f"{read_patient(session, each).description}{place}, starting with {name} on "
                    f"{moment(images[0].created_at)}"
                )
        return people


def one_person(workspace: Workspace, code: str, which: int | None) -> str:
    """Give the code of the one person with this id, or of number `which` among several."""
    people = people_with_id(workspace, code) or {code: "no image"}
    if which is None and len(people) == 1:
        return next(iter(people))
    if which is not None and 0 < which <= len(people):
        return list(people)[which - 1]
    lines = [f"  {number}: {said}." for number, said in enumerate(people.values(), 1)]
    have = f"{len(people)} people have" if len(people) > 1 else "Only one person has"
    raise UserError(
        "\n".join([f"{have} this id. Nothing was erased: say which, as in --which 1.", *lines])
    )
