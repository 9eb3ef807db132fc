"""Decides which lines of text may name a patient. Only their boxes leave here."""

import re
from collections.abc import Sequence
from datetime import date
from difflib import get_close_matches
from itertools import permutations

from engine.basics.wording import unaccented
from engine.ml.masks.rle import Box
from engine.ml.text.reading import Line

# What radiographers put on a film, in English, German, French, Spanish and Chinese.
MARKERS = """
    l r lt rt left right ap pa lat lateral frontal chest cxr portable port mobile bedside supine
    prone erect upright semi semierect semiupright sitting seated standing recumbent decubitus
    decub lordotic oblique inspiration insp expiration exp up down cross table xtable grid view
    pre post op postop preop stat am pm hrs kv kvp mas cm deg degrees
    links rechts liegend sitzend stehend liegen sitzen stehen bett thorax seitlich
    gauche droit droite debout assis couche lit face profil
    izq izquierda derecha portatil supino decubito sentado bipedestacion torax
    左 右 立位 卧位 臥位 座位 正位 正面 床旁
""".split()  # noqa: SIM905
LONG_MARKERS = ["erect", *(word for word in MARKERS if len(word) >= 6)]  # known when misread
RUN_TOGETHER = re.compile(
    rf"(l|r|ap|pa)?({'|'.join(word for word in MARKERS if len(word) >= 4)})+(l|r|ap|pa)?"
)
EXPOSURE = re.compile(
    r"\b\d\d?:\d\d(:\d\d)?\b|@ ?\d{4}\b|\b[\d.]{1,5} ?(kvp?|mas|cm|hrs|deg)\b", re.I
)
AN_INITIAL = re.compile(r"(?![LR])[A-Z]\. ?[A-Z]\w\w")
INITIALS = 3  # a radiographer's, which are part of the side marker
LEGIBLE, CLEAR = 0.6, 0.85  # confidences of a reading
LONG_LINE, STRONG_LINE = 3, 0.5

PATIENT_LABEL = re.compile(
    r"(?i:\b(pat(ient|ienten|iente)?|paciente|pt)\W{0,2}(:|id\b|no\b|nr\b|name)"
    r"|^\W*(name\b|(sur|last ?|first ?|vor|nach)name|nom ?:|prenom|nombre ?:|apellido)"
    r"|\b(d\.?o\.?b|mrn|nhs ?(no|number|\d)|ipp|nhc|born|geb|nee? le)(\b|\d)"
    r"|birth|geburt|naissance|nacimiento|hosp\w*\W+(no|number)\b|fall\W?(nr|nummer)"
    r"|\b(ward|bed|sex) ?:|姓名|氏名|患者名|生年月日|住院号)"
    r"|\b(Mr|Mrs|Ms|Miss|Herr|Frau|Mme|Sra?)\.? [A-Z]\w"
    r"|^[A-Z][A-Z'-]+(, ?[A-Z][a-z]+|\^[A-Z]\w+)( [A-Z]\w*\.?)?$"
)
TWO_NAMES = re.compile(r"^[A-Z][A-Za-z'-]+, ?[A-Z][A-Za-z-]+( [A-Z]\w*\.?)?$")
DATE = re.compile(
    r"\b\d\d?[-./ ](?:\d\d?|[A-Za-z]{3})[-./ ](\d{4})\b|\b(\d{4})[-./]\d\d[-./]\d\d\b"
)
NUMBER = re.compile(r"\d{6}")
OF_A_PACKET = re.compile(r"\b(lot|ref|exp|mfg|mfd|use by|batch|sn|rev)", re.IGNORECASE)
OLDEST_PACKET = 15  # years. An earlier date is a birth


def on_a_film(lines: Sequence[Line]) -> list[Box]:
    """Box all text but side markers and the words for a view or a posture."""
    rests = [(line, _beyond_markers(line)) for line in lines]
    held = [line for line, words in rests if _is_unread(line) or _says_more(line, words)]
    # One set of initials is a radiographer's. Two may be ANN and DOE.
    short = [
        line
        for line, words in rests
        if line.confidence >= CLEAR and re.fullmatch("[A-Za-z]{2,3}", " ".join(words))
    ]
    held += [
        first
        for first, second in permutations(short, 2)
        if len(first.text + second.text) > 4 and _are_near(first, second, 1)
    ]
    pieces = [
        line
        for line, words in rests
        if words and (line.confidence >= LEGIBLE or line.strength >= STRONG_LINE)
    ]
    return _with_neighbours(held, pieces)


def on_a_photo(lines: Sequence[Line]) -> list[Box]:
    """Box what looks like a patient's label. Print on a packet is normal."""

    def is_label(line: Line) -> bool:
        text = unaccented(line.text).strip()
        if PATIENT_LABEL.search(text):
            return True
        around = " ".join(other.text for other in lines if _are_near(line, other, 2))
        if OF_A_PACKET.search(around):
            return False
        years = [int(first or second) for first, second in DATE.findall(text)]
        return any(1900 <= year < date.today().year - OLDEST_PACKET for year in years) or bool(
            TWO_NAMES.match(text) and (DATE.search(around) or NUMBER.search(around))
        )

    return _with_neighbours([line for line in lines if is_label(line)], lines)


def _beyond_markers(line: Line) -> list[str]:
    """List a line's words that are no markers. A mirrored marker shows in a less sure reading."""
    rests = [
        [word for word in _words(text) if not _is_marker(word.casefold())]
        for text, confidence in line.readings
        if text == line.text or (confidence >= LEGIBLE and len(text) >= max(len(line.text), 5))
    ]
    return rests[0] if all(rests) else []


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", EXPOSURE.sub(" ", unaccented(text)))


def _is_marker(word: str) -> bool:
    return bool(
        word in MARKERS
        or RUN_TOGETHER.fullmatch(word)
        or get_close_matches(word, LONG_MARKERS, 1, 0.8)
    )


def _says_more(line: Line, words: list[str]) -> bool:
    """Tell whether the words are more than initials. A Chinese character counts as two letters."""
    letters = sum(2 if ord(letter) >= 0x2E80 else 1 for word in words for letter in word)
    is_a_name = len(words) > 1 or any(re.fullmatch("[A-Z][a-z]+", word) for word in words)
    if AN_INITIAL.match(line.text):  # as in A. Cross
        return True
    if letters == INITIALS:
        return is_a_name and line.confidence >= CLEAR
    # Anatomy is easily read as two characters, or as a few where the detector was in doubt.
    is_plain = sum(map(len, words)) > (INITIALS if line.strength >= STRONG_LINE else 5)
    return letters > INITIALS and line.confidence >= (LEGIBLE if is_plain else CLEAR)


def _is_unread(line: Line) -> bool:
    """Tell whether a line is surely text, in a script or a state that cannot be read."""
    is_explained = line.confidence >= LEGIBLE and len(line.text) >= line.length
    return line.length >= LONG_LINE and line.strength >= STRONG_LINE and not is_explained


def _with_neighbours(held: Sequence[Line], others: Sequence[Line]) -> list[Box]:
    """Box the held lines and those beside them, as a name is often found in pieces."""
    near = [line for line in others if any(_are_near(line, each, 2) for each in held)]
    return sorted({line.box for line in (*held, *near)})


def _are_near(first: Line, second: Line, heights: float) -> bool:
    a, b = first.box, second.box
    gaps = (a.x - b.x - b.width, b.x - a.x - a.width, a.y - b.y - b.height, b.y - a.y - a.height)
    return max(gaps) <= heights * min(first.height, second.height)
