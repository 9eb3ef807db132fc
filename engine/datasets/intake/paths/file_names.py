"""What a file's own name says: its patient, and the photo of which it is an augmented copy."""

import re
from collections.abc import Sequence

from db.errors import UserError
from engine.datasets.intake.names import without_extension
from engine.datasets.intake.paths.vocabulary import DATE, PATIENT_ID

PART = re.compile(r"[^-_. ]+")
NAME_PARTS = re.compile(r"name(?::([1-9])(?:-([1-9]))?)?")
# NIH's 00000013_005, and Kermany's IM-0115-0001.
NUMBERED = re.compile(r"\d{8}(?=_\d{3}$)|(normal\d-)?IM-\d{4}(?=-\d{4})", re.IGNORECASE)
CHANGES = (
    r"aug(mented|mentation)?|[hv]?flip(ped)?(_?[hv])?|rot(ated?|ation)?|mirror(ed)?_|noisy|blurred"
)
AUGMENTED = (
    re.compile(r"(?P<photo>.+?)(_(jpe?g|png|bmp|webp|tiff?|heic))*\.rf\.\w+", re.I),  # Roboflow
    re.compile(r".+_original_(?P<photo>.+)\.\w+_[-0-9a-f]{36}"),  # Augmentor
    re.compile(rf"(?P<photo>.+?)([-_ ]({CHANGES})[-_]*\d*)+", re.I),
    re.compile(r"aug(mented)?(\d+|[-_]\d+(?=[-_]))?[-_](?P<photo>.*\D.*)", re.I),
)


def stem(name: str) -> str:
    return without_extension(name.rpartition("/")[2])


def guess_patients(names: Sequence[str]) -> list[str | None]:
    """Read patients from the names, if most of them plainly hold one."""
    stems = [stem(name) for name in names]
    worded = [(found := PATIENT_ID.search(text)) and found[0] for text in stems]
    numbered = [(found := NUMBERED.match(text)) and found[0] for text in stems]
    # Some programs call all their files IM-0001, and a camera starts with the date.
    numbered = [text if text and not DATE.match(text) else None for text in numbered]
    if len(set(numbered)) == 1:
        numbered = [None] * len(names)
    patients = [a or b for a, b in zip(worded, numbered, strict=True)]
    return patients if 2 * sum(map(bool, patients)) >= len(names) else [None] * len(names)


def chosen_part(name: str, choice: str) -> str | None:
    """Cut out the whole `name`, its second part as `name:2`, or several as `name:1-2`."""
    if not (found := NAME_PARTS.fullmatch(choice)) or (found[2] or "9") < (found[1] or "1"):
        raise UserError(
            "A patient can be taken from name, from its parts as in name:1 or name:1-2, from tags, "
            f'or from none, but not from "{choice}".'
        )
    text, parts = stem(name), list(PART.finditer(stem(name)))
    if found[1] is None:
        return text
    first, last = int(found[1]), int(found[2] or found[1])
    return text[parts[first - 1].start() : parts[last - 1].end()] if last <= len(parts) else None


def choices_for(name: str) -> dict[str, str]:
    """Map each way to point at a part of this name to the text that it gives."""
    count = min(9, len(PART.findall(stem(name))))
    singles = [f"name:{n}" for n in range(1, count + 1)] if count > 1 else []
    choices = ["name", *singles, *(f"name:1-{n}" for n in range(2, count))]
    return {choice: chosen_part(name, choice) or "" for choice in choices}


def possible_ids(name: str) -> set[str]:
    """List, in lower case, what in a name could be an id: how it starts, and its longer parts."""
    text = stem(name).casefold()
    parts = list(PART.finditer(text))[:9]
    runs = {text[a.start() : b.end()] for n, a in enumerate(parts) for b in parts[n:]}
    starts = {text[: part.end()] for part in parts}
    return {text, *starts, *(run for run in runs if len(run) > 3)}


def original_of(name: str) -> str | None:
    """Name the photo that a file is an augmented copy of, if it is one."""
    text = stem(name)
    return next((found["photo"] for each in AUGMENTED if (found := each.fullmatch(text))), None)
