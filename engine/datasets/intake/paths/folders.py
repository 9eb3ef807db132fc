"""Nested folders: which level is the class, which the patient, and which the source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, partial
from statistics import median

from engine.basics.wording import listed, tidy
from engine.datasets.decoding.views import view_in
from engine.datasets.intake.paths import vocabulary as words
from engine.datasets.intake.paths.splits import PLACES, folder_roles
from engine.datasets.intake.sources.archives import is_archive

MANY_FOLDERS, FEW_IMAGES = 6, 5
MOST_FILMS_A_PERSON = 20


class Meaning(StrEnum):
    CLASS = "class"
    PATIENT = "patient"
    SOURCE = "source"
    VIEW = "view"
    NOTHING = "ignore"


@dataclass(eq=False)
class Level:
    """The folders at one depth."""

    sizes: Counter[str] = field(default_factory=Counter)  # the images below each name
    parents: dict[str, set[tuple[str, ...]]] = field(default_factory=lambda: defaultdict(set))
    tagged: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # patients
    meaning: Meaning = Meaning.NOTHING

    @property
    def examples(self) -> str:
        return listed([f'"{name}"' for name in sorted(self.sizes)], 3)

    @property
    def is_crossed(self) -> bool:
        """Whether its names recur under different folders, so that they are no parts of those."""
        return sum(len(parents) > 1 for parents in self.parents.values()) * 2 >= len(self.sizes)

    @property
    def is_small(self) -> bool:
        return median(self.sizes.values()) < FEW_IMAGES

    def mostly(self, test: Callable[[str], object]) -> bool:
        return sum(bool(test(name)) for name in self.sizes) > len(self.sizes) / 2

    def names_findings(self) -> bool:
        return sum(words.has_word(words.FINDING, n) for n in self.sizes) * 3 >= len(self.sizes)


def folder_paths(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Give each file's folders, without those that only say where files go."""
    splits = folder_roles(names)

    @cache
    def kept(path: str) -> tuple[str, ...]:
        folders = (name for name in path.split("/") if name not in splits and not is_archive(name))
        return tuple(n for n in map(tidy, folders) if n.strip(".") and not PLACES.fullmatch(n))

    return [kept(name.rpartition("/")[0]) for name in names]


def levels_of(paths: Sequence[tuple[str, ...]], patients: Sequence[str | None]) -> list[Level]:
    levels = [Level() for _ in range(max(map(len, paths), default=0))]
    for path, patient in zip(paths, patients, strict=True):
        for depth, name in enumerate(path):
            levels[depth].sizes[name] += 1
            levels[depth].parents[name].add(path[:depth])
            if patient:
                levels[depth].tagged[name].add(patient)
    return levels


def without_wrappers(levels: list[Level]) -> list[Level]:
    """Leave out the outer folders that hold everything."""
    start = next((n for n, level in enumerate(levels) if len(level.sizes) > 1), len(levels) - 1)
    return levels[start:]


def guess_meanings(levels: list[Level], *, of_patients: bool, with_classes: bool) -> str | None:
    """Give each level its meaning. Returns a question, where two levels could be the class."""
    inner = without_wrappers(levels)
    patient = _patient_level(levels) if of_patients else None
    if patient:
        patient.meaning = Meaning.PATIENT
    free = [
        level
        for level in inner
        if level is not patient and not _names_no_class(level, of_patients=of_patients)
    ]
    for level in free:
        level.meaning = _plain_meaning(level, of_patients=of_patients)
    if not with_classes:
        return None
    if patient:  # within a patient's folder, most names are of examinations
        within = levels[levels.index(patient) :]
        free = [
            level
            for level in free
            if level not in within
            or level.names_findings()
            or (level.is_crossed and 1 < len(level.sizes) <= MANY_FOLDERS and not _is_pose(level))
        ]
    return _choose_class(levels, free, of_patients=of_patients)


def is_person(level: Level, name: str) -> bool:
    """Pick out a person's folder among classes."""
    is_named = name.istitle() or "," in name or "^" in name
    is_theirs = (is_named and words.may_be_person(name)) or words.PATIENT_ID.match(name)
    return bool(is_theirs) and level.sizes[name] <= MOST_FILMS_A_PERSON


def _patient_level(levels: list[Level]) -> Level | None:
    """Find the outermost level of patients, but pass over one that only sorts them: p10/p1003."""
    found = [level for level in levels if _is_of_patients(level)]
    while len(found) > 1 and found[1].mostly(
        lambda name: any(name.startswith(p[-1]) for p in found[1].parents[name])
    ):
        del found[0]
    return found[0] if found else None


def _is_of_patients(level: Level) -> bool:
    if len(level.sizes) == 1:  # one folder may hold a whole export, and be named after anything
        return level.mostly(words.PATIENT_ID.fullmatch)
    if level.names_findings() or level.mostly(words.is_examination) or _is_site(level):
        return False
    if level.tagged:
        return median(map(len, level.tagged.values())) == 1
    if level.mostly(words.is_patient_id):
        return True
    if level.mostly(view_in) or median(level.sizes.values()) > MOST_FILMS_A_PERSON:
        return False
    is_numbered = level.mostly(str.isdecimal) and any(map(any, level.parents.values()))
    return (
        level.mostly(words.may_be_person)
        or (level.is_small and len(level.sizes) > 2 and (is_numbered or _are_surnames(level)))
        or (level.is_small and len(level.sizes) > MANY_FOLDERS)
    )


def _are_surnames(level: Level) -> bool:
    return level.mostly(words.may_be_surname) and not any(map(words.is_known, level.sizes))


def _names_no_class(level: Level, *, of_patients: bool) -> bool:
    if level.names_findings():
        return False
    if level.mostly(words.is_examination) or level.mostly(words.LONG_NUMBER.search):
        return True
    if level.tagged and (len(level.sizes) == 1 or median(map(len, level.tagged.values())) == 1):
        return not _is_site(level)
    # Equipment has names like "Scissors, Mayo".
    return of_patients and level.mostly(
        lambda name: words.is_patient_id(name) or (words.may_be_person(name) and not view_in(name))
    )


def _is_site(level: Level) -> bool:
    return level.mostly(partial(words.has_word, words.SITE))


def _is_pose(level: Level) -> bool:
    return level.mostly(lambda name: words.POSE.fullmatch(name.casefold()))


def _plain_meaning(level: Level, *, of_patients: bool) -> Meaning:
    if level.names_findings():
        return Meaning.NOTHING
    if _is_site(level):
        return Meaning.SOURCE
    return Meaning.VIEW if of_patients and level.mostly(view_in) else Meaning.NOTHING


def _choose_class(levels: list[Level], free: list[Level], *, of_patients: bool) -> str | None:
    open_levels = [lv for lv in free if lv.meaning is Meaning.NOTHING and not _is_pose(lv)]
    findings = [lv for lv in (*open_levels, *levels) if of_patients and lv.names_findings()]
    # Alone, even folders of sides or views are what the user sorted by, and so is "ICU trolley".
    last_resort = [lv for lv in free if not (of_patients and lv.meaning is Meaning.SOURCE)]
    several = [level for level in findings if len(level.sizes) > 1]
    if not (candidates := several or open_levels or findings[-1:] or last_resort):
        return None
    (chosen := candidates[0]).meaning = Meaning.CLASS
    rivals = [
        level
        for level in open_levels
        if level is not chosen
        and len(level.sizes) > 1
        and not level.names_findings()
        and (level.is_crossed or levels.index(level) < levels.index(chosen))
    ]
    if rivals and not several:
        return (
            f"Either the folders {chosen.examples} or the folders {rivals[0].examples} could be "
            "the classes. Say what each level is, on the Import page or as in --folders "
            "source/class."
        )
    if rivals and not any(level.meaning is Meaning.SOURCE for level in levels):
        rivals[0].meaning = Meaning.SOURCE
    return None
