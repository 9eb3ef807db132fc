"""Recognises a film's view from the words and abbreviations of tags and sheets."""

import re

from engine.basics.wording import unaccented

LATERAL = "Lateral"
# English, German, French, Spanish, Portuguese, Italian, Dutch and Russian. The abbreviations are
# View Position's (PS3.3 C.8.1.1). Of the frontal views, the first that fits counts.
FRONTAL_WORDS = {
    "PA": r"p ?a|postero ?anterior\w*|postero ?anterieure?",
    "AP": r"a ?p|antero ?posterior\w*|antero ?posterieure?",
    **{name: name.lower() for name in ("LLD", "RLD", "LLO", "RLO", "LAO", "RAO", "LPO", "RPO")},
    "Frontal": r"frontale?|face|frente|прям\w+",
}
LATERAL_WORDS = (
    r"^l$|ll|rl|[lr]?lat[lr]?|lateral(e|es|en)?|lateraal|latero\w*|seitl\w*|seit(en)?(bild|aufnahme)"
    r"|profil[eo]?|perfil|zijdelings|боков\w+"
)
# The patient lies on one side, and the beam still runs from front to back.
ON_ONE_SIDE = r"lat\w* decub\w*|decub\w* lat\w*|\w*seitenlage"
SLICE_WORDS = r"axiale?|coronale?|koronar|sagitt?ale?"


def view_in(text: str) -> str | None:
    """Name the one view that a text speaks of. "PA and lateral" is an examination, and has none."""
    frontal, lateral = _frontal(text), _lateral(text)
    return None if frontal and lateral else frontal or lateral


def is_known_view(text: str) -> bool:
    return bool(_frontal(text) or unfit_view(text))


def unfit_view(view: str | None) -> str | None:
    """Say why a film of this view should not train among frontal ones, if it should not."""
    if view and _lateral(view):
        return "It may be a lateral view." if _frontal(view) else "It is a lateral view."
    if view and _find(SLICE_WORDS, _words(view)):
        return "It is a slice of a scan, not a radiograph."
    return None


def _frontal(text: str) -> str | None:
    words = _words(text)
    found = (name for name, pattern in FRONTAL_WORDS.items() if _find(pattern, words))
    return next(found, "Decubitus" if _find(f"{ON_ONE_SIDE}|decub\\w*", words) else None)


def _lateral(text: str) -> str | None:
    found = _find(LATERAL_WORDS, re.sub(ON_ONE_SIDE, "decubitus", _words(text)))
    return found and (found.upper() if found in ("ll", "rl") else LATERAL)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", unaccented(text).casefold()))


def _find(pattern: str, words: str) -> str | None:
    found = re.search(rf"\b(?:{pattern})\b", words)
    return found and found[0]
