"""Gives each image what its path says, wherever no listing or tag has said better."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from db.errors import UserError
from engine.basics.wording import counted, listed
from engine.datasets.decoding.views import LATERAL
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.labels import mapping
from engine.datasets.intake.paths import file_names, folders, vocabulary
from engine.datasets.intake.paths.folders import Level, Meaning
from engine.datasets.intake.people import count_people, marks_of
from engine.datasets.intake.plan import NO_PATIENTS, ONLY_TAGS, ImportOptions
from engine.datasets.intake.sources.files import InputFile

PEOPLE = (
    "The folders look like patients or examinations, so they name no classes. If they are classes, "
    "say so on the Import page or with --folder-classes."
)
# How many films must all bear one id before it is taken for an anonymiser's.
WITHOUT_A_DIGIT, IN_SEVERAL_CLASSES, IN_ANY_CASE = 6, 10, 100
CROWD = 50  # people under one id
NAMED_LATERAL = re.compile(r"(?<![^\W\d_])(lateral|lat)(?![^\W\d_])", re.IGNORECASE)
NAMED_FRONTAL = re.compile(r"(?<![^\W\d_])(pa|ap|frontal|decub\w*)(?![^\W\d_])", re.IGNORECASE)


def read_paths(draft: Draft, on_discs: Collection[InputFile]) -> None:
    """Read every image's path. A disc's folders mean nothing, and an export says all itself."""
    files = [file for file in draft.files if file not in draft.exported]
    _drop_crowded_ids(draft)
    _drop_shared_id(draft)
    _read_folders(draft, [file for file in files if file not in on_discs])
    if draft.options.of_patients:
        _read_views(draft, files)
        _read_patients(draft, files)
    _group_copies(draft, files)


def _drop_crowded_ids(draft: Draft) -> None:
    """Where a crowd bears one id, it is an anonymiser's, and names and dates tell the patients."""
    people = defaultdict(set)
    tags = {file: file.tags for file in draft.files if file.tags and file.tags.patient}
    for each in tags.values():
        people[each.patient].add(each.person)
    crowded = {file: each for file, each in tags.items() if len(people[each.patient]) > CROWD}
    for file, each in crowded.items():
        patient = " ".join(each.person).strip() or None
        draft.change(file, ignores_tagged_patient=True, named_patient=patient)
    if crowded:
        draft.plan.notes.append(
            f"Many people have one patient id, on {counted(len(crowded), 'film')}, so it is not "
            "used. Names and birth dates tell those patients apart."
        )


def _drop_shared_id(draft: Draft) -> None:
    """Set aside an id that an anonymiser gave to every film. It would make them one group."""
    tags = {f: f.tags for f in draft.files if f.tags and draft.entries[f][0].tagged_patient}
    ids = {each.patient or "" for each in tags.values()}
    if len(ids) != 1 or draft.options.patient_from == ONLY_TAGS:
        return
    # Where names or birth dates tell people apart, each becomes a patient of their own.
    if count_people(map(marks_of, sorted({each.person for each in tags.values()}))) > 1:
        return
    names = {name for path in folders.folder_paths([file.name for file in tags]) for name in path}
    classes = {name for name in names if vocabulary.has_word(vocabulary.FINDING, name)}
    classes |= {label for file in tags for entry in draft.entries[file] for label in entry.labels}
    least = IN_SEVERAL_CLASSES if len(classes) > 1 else IN_ANY_CASE
    if len(tags) >= (least if re.search(r"\d", ids.pop()) else WITHOUT_A_DIGIT):
        for file in tags:
            draft.change(file, ignores_tagged_patient=True)
        draft.plan.notes.append(
            f"All {len(tags):,} films have the same patient id, as after an anonymiser, so it is "
            "not used. If they are of one patient, say so on the Import page or with "
            "--patient-from tags."
        )


def _read_folders(draft: Draft, files: Sequence[InputFile]) -> None:
    options = draft.options
    # Where a listing gives the labels, folders are just where the files lie.
    with_classes = not (
        draft.has_listing or options.tables or options.label or options.folder_classes is False
    )
    is_guess = not (options.folders or options.folder_classes)
    paths = folders.folder_paths([file.name for file in files])
    levels = _levels(draft, files, paths, with_classes=with_classes)
    hide_people = is_guess and options.of_patients
    said = {path: _said_by(path, levels, hide_people=hide_people) for path in set(paths)}
    usual = mapping.usual_spellings([said[path].get(Meaning.CLASS) for path in paths])
    for each in said.values():
        if label := each.get(Meaning.CLASS):
            each[Meaning.CLASS] = usual[mapping.folded(label)]
    for file, path in zip(files, paths, strict=True):
        if said[path]:
            draft.entries[file] = [_filled(e, said[path], options) for e in draft.entries[file]]
    of_nobody = [each for path, each in said.items() if path and Meaning.CLASS not in each]
    has_people = any(Meaning.PATIENT in each for each in of_nobody)
    if with_classes and is_guess and of_nobody and (has_people or not usual):
        draft.plan.notes.append(PEOPLE)


def _levels(
    draft: Draft, files: Sequence[InputFile], paths: list[tuple[str, ...]], *, with_classes: bool
) -> list[Level]:
    """Settle what each level of folders means: as the user says, or else by a guess."""
    options, entries = draft.options, [draft.entries[file][0] for file in files]
    levels = draft.plan.levels = folders.levels_of(paths, [e.tagged_patient for e in entries])
    if options.folders:
        _set_meanings(levels, options.folders)
        return levels
    question = folders.guess_meanings(
        levels, of_patients=options.of_patients, with_classes=with_classes
    )
    if not options.folder_classes:
        draft.plan.question = draft.plan.question or question
    elif with_classes and levels and all(lv.meaning is not Meaning.CLASS for lv in levels):
        folders.without_wrappers(levels)[0].meaning = Meaning.CLASS
    labels = {mapping.folded(label) for label in {n for entry in entries for n in entry.labels}}
    unwanted = {
        Meaning.PATIENT: options.patient_from or all(e.details.patient for e in entries),
        Meaning.SOURCE: all(entry.details.source for entry in entries),
    }
    for level in levels:
        if unwanted.get(level.meaning) or level.mostly(lambda n: mapping.folded(n) in labels):
            level.meaning = Meaning.NOTHING
    return levels


def _read_views(draft: Draft, files: Sequence[InputFile]) -> None:
    for file in files:
        name, details = file_names.stem(file.name), draft.entries[file][0].details
        has_view = details.view or (file.tags and file.tags.view)
        if not has_view and NAMED_LATERAL.search(name) and not NAMED_FRONTAL.search(name):
            draft.change(file, details=replace(details, view=LATERAL))


def _read_patients(draft: Draft, files: Sequence[InputFile]) -> None:
    """Take patients from the part of the name that the user chose, or that plainly is one."""
    choice, entries = draft.options.patient_from, [draft.entries[file][0] for file in files]
    if choice in (NO_PATIENTS, ONLY_TAGS):
        return
    if choice:
        for entry in entries:
            patient = file_names.chosen_part(entry.file.name, choice)
            details = replace(entry.details, patient=entry.details.patient or patient)
            draft.change(entry.file, details=details)
        return
    files = [entry.file for entry in entries if not entry.patient]
    patients = file_names.guess_patients([file.name for file in files])
    for file, patient in zip(files, patients, strict=True):
        if patient:
            draft.change(file, named_patient=patient)
    if count := sum(map(bool, patients)):
        draft.plan.notes.append(f"Patients were read from the names of {counted(count, 'file')}.")


def _group_copies(draft: Draft, files: Collection[InputFile]) -> None:
    """Make one group of a photo and its augmented copies. Each class may have its own `1.jpg`."""
    families: dict[str, list[InputFile]] = defaultdict(list)
    augmented = set()
    for file in files:
        entry, original = draft.entries[file][0], file_names.original_of(file.name)
        family = f"{entry.label or ''}/{original or file_names.stem(file.name)}".casefold()
        families[family].append(file)
        if original:
            augmented.add(family)
    for family in augmented:
        for file in families[family]:
            draft.change(file, kin=family)
    if sizes := [len(families[family]) for family in augmented if len(families[family]) > 1]:
        draft.plan.notes.append(
            f"{sum(sizes):,} images are copies of {counted(len(sizes), 'original')}, and those of "
            "one original stay on one side of every split."
        )


def _set_meanings(levels: list[Level], meanings: Sequence[Meaning]) -> None:
    inner = folders.without_wrappers(levels)
    if len(meanings) > len(levels):
        found = f": {listed([level.examples for level in levels])}" if levels else ""
        raise UserError(
            f"Leaving out those like train and images, there is {counted(len(levels), 'level')} of "
            f"folders, not {len(meanings)}{found}."
        )
    for level in levels:
        level.meaning = Meaning.NOTHING
    chosen = inner if len(meanings) <= len(inner) else levels[-len(meanings) :]
    for level, meaning in zip(chosen, meanings, strict=False):
        level.meaning = meaning


def _said_by(path: Sequence[str], levels: list[Level], *, hide_people: bool) -> dict[Meaning, str]:
    """Read one file's folders. Two levels of one meaning make one name."""
    said: dict[Meaning, str] = {}
    for name, level in zip(path, levels, strict=False):
        meaning = level.meaning
        if hide_people and meaning is Meaning.CLASS and folders.is_person(level, name):
            meaning = Meaning.PATIENT
        if meaning is not Meaning.NOTHING:
            said[meaning] = f"{said[meaning]} {name}" if meaning in said else name
    return said


def _filled(entry: Entry, said: dict[Meaning, str], options: ImportOptions) -> Entry:
    """Fill in an entry's blanks. Tags go before a guess, but not before the user's word."""
    details, tags = entry.details, None if options.folders else entry.file.tags
    patient = said.get(Meaning.PATIENT) if options.of_patients else None
    named = None if entry.patient else patient
    details = replace(
        details,
        patient=details.patient or (patient if options.folders and not named else None),
        source=details.source or (None if tags and tags.source else said.get(Meaning.SOURCE)),
        view=details.view or (None if tags and tags.view else said.get(Meaning.VIEW)),
    )
    has_labels = entry.findings or entry.drawing.annotations
    return replace(
        entry,
        label=entry.label or (None if has_labels else said.get(Meaning.CLASS)),
        label_is_from_sheet=entry.label_is_from_sheet and entry.label is not None,
        details=details,
        named_patient=named or entry.named_patient,
        issuer=said.get(Meaning.SOURCE, "") if named else "",
    )
