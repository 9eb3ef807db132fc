"""What a DICOM file says that it shows: the view, and why it may be no frontal chest film.

Answers are in our own words and never in a tag's, in which staff may type anything.
"""

import re

from pydicom import Dataset, uid

from engine.basics.wording import tidy, unaccented
from engine.datasets.decoding.details import NO_ID
from engine.datasets.decoding.views import LATERAL, unfit_view, view_in

RADIOGRAPHS = ("", "CR", "DX", "RG")
MODALITIES = {
    "CT": "a CT slice",
    "MR": "an MR slice",
    "US": "an ultrasound image",
    "MG": "a mammogram",
    "XA": "an angiogram",
    "RF": "a fluoroscopy image",
    "NM": "a nuclear medicine image",
    "PT": "a PET slice",
}
# PS3.16 CID 4010, by SNOMED CT's codes and the retired SRT ones. Meanings may be translated.
CODED_VIEWS = {
    **dict.fromkeys(("272479007", "R-40888", "399079008", "R-10214"), "PA"),
    **dict.fromkeys(("399348003", "R-10206"), "AP"),
    **dict.fromkeys(("399033003", "R-10202"), "Frontal"),
    **dict.fromkeys(("399067008", "R-102CD", "399173006", "R-10236"), LATERAL),
    **dict.fromkeys(("399198007", "R-10232", "399352003", "R-10228"), LATERAL),
    **dict.fromkeys(("399260004", "R-10224"), LATERAL),
}
# PS3.16 CID 4009 and annex L.
CHEST_CODES = {"816094009", "51185008", "T-D3000", "39607008", "T-28000", "416550000", "R-FAB55"}
CHEST = re.compile(
    r"chest|cxr|th?ora[xc]|lung|pulmo|polmo|poumon|heart|mediastin|\bribs?\b|brust|peito|груд|огк|胸"
)
OTHER_PARTS = {
    "the spine": r"\w?spine|spinal|[bhl]ws|\w*wirbel\w*|rachis|columna|sacrum|coccyx",
    "the abdomen": r"abdomen|kub",
    "the pelvis or hip": r"pelvis|hip|becken|hufte|bassin|hanche|cadera",
    "the head": r"skull|head|jaw|sinus|schadel|crane|craneo",
    "the neck": r"neck",
    "a shoulder": r"shoulder|clavicle|scapula|schulter|epaule|hombro",
    "a hand": r"hand|wrist|finger|thumb|handgelenk|poignet|mano|muneca",
    "a foot": r"foot|ankle|toe|fuss|pied|cheville|tobillo",
    "a limb": r"extremity|knee|elbow|(fore)?arm|leg|femur|tibia|humerus|knie|genou|rodilla",
}
RAW = "It is a raw film (FOR PROCESSING), which is not yet fit to be shown."


def tag_text(dataset: Dataset, keyword: str) -> str:
    return tidy(str(dataset.get(keyword) or ""))


def view_of(dataset: Dataset) -> str | None:
    codes = dataset.get("ViewCodeSequence") or []
    said = (
        view_in(tag_text(dataset, "ViewPosition")),
        *(CODED_VIEWS.get(tag_text(code, "CodeValue")) for code in codes),
        *(view_in(tag_text(code, "CodeMeaning")) for code in codes),
        view_in(tag_text(dataset, "SeriesDescription")),
        view_in(tag_text(dataset, "AcquisitionDeviceProcessingDescription")),
    )
    # Rows that run to the patient's front or back (PS3.3 C.7.6.1.1.1).
    across = next(iter(dataset.get("PatientOrientation") or ""), "")
    return next(filter(None, said), LATERAL if across[:1] in ("A", "P") else None)


def why_unfit(dataset: Dataset, view: str | None) -> str | None:
    """Say why a file should not train among frontal chest films, if it should not."""
    modality = tag_text(dataset, "Modality").upper()
    if modality not in RADIOGRAPHS:
        what = MODALITIES.get(modality)
        return f"It is {what}, not a radiograph." if what else "Its modality is not radiography."
    if part := _other_part(dataset):
        return f"It shows {part}, not the chest."
    is_raw = (
        tag_text(dataset, "PresentationIntentType").upper() == "FOR PROCESSING"  # C.8.11.1.1.1
        or dataset.get("SOPClassUID") == uid.DigitalXRayImageStorageForProcessing
    )
    return RAW if is_raw else unfit_view(view)


def _other_part(dataset: Dataset) -> str | None:
    """Name the part that is shown, unless it is the chest or no tag says."""
    regions = dataset.get("AnatomicRegionSequence") or []
    if any(tag_text(region, "CodeValue") in CHEST_CODES for region in regions):
        return None
    stated = [tag_text(dataset, "BodyPartExamined"), *(tag_text(r, "CodeMeaning") for r in regions)]
    stated = [text for text in stated if not NO_ID.fullmatch(text) and text.upper() != "OTHER"]
    for text in (*stated, tag_text(dataset, "SeriesDescription")):
        words = unaccented(text).casefold().replace("_", " ")
        named = [part for part, say in OTHER_PARTS.items() if re.search(rf"\b({say})\b", words)]
        if CHEST.search(words) and "the spine" not in named:  # as in "thoracic spine"
            return None
        if named:
            return named[0]
    return "another part of the body" if stated else None
