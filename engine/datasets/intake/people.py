"""Tells apart two people who bear one patient id, as when two hospitals both count from 1."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import Image
from engine.basics.wording import unaccented
from engine.datasets.decoding.details import NO_ID, Pseudonym

# The words of the "name", the date of "birth" and the id's "issuer", as far as they are known.
Marks: TypeAlias = dict[str, list[str]]
HASH_LENGTH = 16


def marks_of(person: tuple[str, str, str], hide: Callable[[str], str] = str) -> Marks:
    """Turn a name, a birth date and an issuer into what can be compared, also once hidden."""
    name, birth, issuer = ("" if NO_ID.fullmatch(text) else text.casefold() for text in person)
    plain = re.sub("(?<=[aou])e", "", unaccented(name.partition("=")[0]))  # Müller is Mueller
    parts = {
        "name": sorted(set(re.findall(r"[^\W_]{2,}|\d", plain))),
        "birth": [birth] if birth else [],
        "issuer": [issuer] if issuer else [],
    }
    return {key: [hide(part)[:HASH_LENGTH] for part in some] for key, some in parts.items() if some}


def likeness(first: Marks, second: Marks) -> int:
    """Count what speaks for one person, less what speaks for two. A name may change, or be short.

    One patient taken for two would be on both sides of a split, so a tie means one person.
    """
    score = 0
    for key in first.keys() & second.keys():
        own, other = set(first[key]), set(second[key])
        score += (key != "issuer") if own <= other or other <= own else -1
    return score


def count_people(films: Iterable[Marks]) -> int:
    people: dict[str, list[Marks]] = {}
    for marks in films:
        known = people.setdefault(_best_fit(marks, people) or str(len(people)), [])
        known += [] if marks in known else [marks]
    return len(people)


def tell_apart(session: Session, images: list[dict[str, Any]], pseudonym: Pseudonym) -> None:
    """Change the columns of new images whose id another person has, to a code of their own.

    The first person keeps the id's plain code, as does any image that says nothing of whose it is.
    """
    marked = [columns for columns in images if columns.get("person")]
    ids = {columns["tagged_patient"] for columns in marked}
    if not ids:
        return
    people: dict[str, dict[str, list[Marks]]] = defaultdict(lambda: defaultdict(list))
    query = select(Image.tagged_patient, Image.namesake_of, Image.person).order_by(Image.id)
    has_id = Image.tagged_patient.in_(ids) | Image.namesake_of.in_(ids)
    for code, plain, marks in session.execute(query.where(has_id)):
        if marks and code:
            people[plain or code][code].append(marks)
    for columns in marked:
        plain, marks = columns["tagged_patient"], columns["person"]
        fresh = pseudonym(plain + json.dumps(marks)) if plain in people[plain] else plain
        code = _best_fit(marks, people[plain]) or fresh
        people[plain][code].append(marks)
        if code != plain:
            patient = code if columns["patient"] == plain else columns["patient"]
            columns.update(patient=patient, tagged_patient=code, namesake_of=plain)


def _best_fit(marks: Marks, people: Mapping[str, list[Marks]]) -> str | None:
    scores = {key: min(likeness(marks, each) for each in known) for key, known in people.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= 0 else None
