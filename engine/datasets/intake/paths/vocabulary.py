"""What a folder's name looks like: a finding, a site, an examination, an id or a person."""

import re

from engine.basics.wording import unaccented

FINDING = re.compile(
    r"""(ab|a)?normal\w*|healthy|sick|clear|pos(itiv\w*)?|neg(ativ\w*)?|controls?|findings?
    | disease\w*
    | (p?neumo|covid|corona|sars|tuber[ck]|effus|opaci|nodul|atele[ck]|[ck]ardio|consolid|infiltr
      |infect|emphys|fibro|pleur|pulmon|bronch|fra[ck]tur|lesion|malign|benign|ba[ck]teri|patholog)\w*
    | tbc?|mass(es)?|o?edema?|hernia|cancer|tumou?rs?|vir(al|us)|fungal|ards|copd|chf|ild|asthma
    | \w{3,}(itis|osis|noma|pathy|megaly|ectasis|thorax)
    | gesund|krank|befund|\w*erguss|(un)?auffallig|sains?|malades?|sanos?|enfermos?|derrame
    | (норм|пневм|тубер|здоров|патолог)\w*|\w*(正常|異常|异常|肺|結核|结核|정상|폐렴)\w*""",
    re.VERBOSE,
)
# Words of classes and collections, which people are not called.
PLAIN = re.compile(
    r"""lungs?|chest|heart|ribs?|bones?|lobe|airway|air|fluid|left|right|upper|lower|bilateral|aortic
    | no|non|not|with(out)?|and|or|other|yes|class|group|type|grade|stage|category|cases?|patients?
    | mild|moderate|severe|high|low|risk|good|bad|poor|quality|acute|chronic|early|late|adults?
    | children|p(a)?ediatric|tubes?|lines?|devices?|support|catheter|pacemaker|foreign|body|rotated
    | x|x?rays?|cxr|films?|scans?|data(set)?|set|export|folder|new|old|my|all|unknown|unsure
    | ohne|mit|keine?r?|sans|avec|sin|con""",
    re.VERBOSE,
)
SITE = re.compile(
    r"""\w*(hospital|hopital|ospedale|klinik|clinic|clinique|krankenhaus|spital|ziekenhuis)\w*
    | sites?|cent(er|re|ro)|infirmary|university|campus|ward|wing|station|theatre|icu|trust
    | north|south|east|west|больниц\w+|\w*(病院|医院)""",
    re.VERBOSE,
)
# The side or the light in which a thing was photographed.
POSE = re.compile(r"top|bottom|side|front|back|open|closed|close|far|dark|bright|before|after")
DATE = re.compile(
    r"\d{4}[-_.]\d\d[-_.]\d\d|\d\d[-_.]\d\d[-_.]\d{4}|(?<!\d)(19|20)\d\d[01]\d[0-3]\d(?!\d{1,3}\b)"
)
EXAMINATION = re.compile(
    r"""(study|series|exam(ination)?|visit|session|day|week|batch|part|s|se|st|ser|std)[\W_]*\d+
    | \d+(\.\d+){3,} | (19|20)\d\d | \d{3}(apple|canon|nikon|andro|media)""",
    re.VERBOSE | re.IGNORECASE,
)
PATIENT_WORDS = r"patient(?:in|e)?|paciente|person|subject|subj?|case|fall|pat|pt|pid|mrn|p"
PATIENT_ID = re.compile(rf"(?<![^\W_])({PATIENT_WORDS})[-_ #]?\d+(?![^\W_])", re.IGNORECASE)
LONG_NUMBER = re.compile(r"\d{5}")
# Doe^Jane, "Doe, Jane" and "Mrs Doe".
FORMAL_NAME = re.compile(r".*\^|[^\W\d]+, ?[^\W\da-z]|(?i:(mr|mrs|ms|dr|herr|frau|mme|sra?)[. _])")


def words_of(name: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unaccented(name))
    return re.findall(r"[^\W\d_]+", parted.casefold())


def has_word(pattern: re.Pattern[str], name: str) -> bool:
    # Hangul comes apart when accents are taken off.
    return any(map(pattern.fullmatch, [*words_of(name), name.casefold()]))


def is_known(name: str) -> bool:
    return any(has_word(pattern, name) for pattern in (FINDING, PLAIN, SITE, POSE))


def is_examination(name: str) -> bool:
    """A date is an examination's, unless a name or an id stands beside it."""
    rest = DATE.sub("", name)
    is_dated = rest != name and not (LONG_NUMBER.search(rest) or may_be_person(rest))
    return is_dated or bool(EXAMINATION.fullmatch(name))


def is_patient_id(name: str) -> bool:
    return bool(PATIENT_ID.match(name) or re.fullmatch(r"0\d\d+", name) or LONG_NUMBER.search(name))


def may_be_person(name: str) -> bool:
    """Whether a name is written as a person's, or is two to four words that say nothing else."""
    if is_known(name):
        return "^" in name
    words = words_of(name)
    is_wordy = 1 < len(words) < 5 and max(map(len, words)) > 1 and "," not in name
    return is_wordy or bool(FORMAL_NAME.match(name))


def may_be_surname(name: str) -> bool:
    word = name.strip("0123456789 _-")
    return len(word) > 2 and word.isalpha() and not word.islower() and not is_known(word)
