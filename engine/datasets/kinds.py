"""What differs between the kinds of dataset. Code asks for a trait, and never for the kind."""

from collections.abc import Callable
from dataclasses import dataclass

from db.words import Kind, Layout
from engine.ml.arrays import Pixels
from engine.ml.evaluation.copies import Pose, same_film, same_photo


@dataclass(frozen=True, kw_only=True)
class Traits:
    """One kind of dataset, as the engine sees it. Its recipes are in `training.recipes`."""

    image_noun: str
    object_noun: str
    group_noun: str  # what stays on one side of every split

    layout: Layout  # of an image that shows one object
    lossless: bool  # how its pixels are stored
    same_picture: Callable[[Pixels, Pixels, Pose], bool]
    has_masks: bool  # objects are outlined, and a model sees nothing around them
    has_tables: bool  # an image can show many objects, to be held against a checklist
    has_patients: bool  # every image is of one, and comes from a source that can confound
    suggest_labels: bool  # in a new dataset

    few_shot: bool  # a class is learned from a handful of examples, as their prototype
    has_positive_class: bool  # a finding to look for, so figures are of one class against the rest
    has_heat_maps: bool

    too_few_key: str  # in JSON, of the concern that a class is small
    held_out: str  # how out-of-fold predictions came about, given `folds`
    unknown: str  # the reason for that verdict
    limits: tuple[str, ...]  # of a run's figures, for its report


TRAITS = {
    Kind.EQUIPMENT: Traits(
        image_noun="photo",
        object_noun="object",
        group_noun="different photo",
        layout=Layout.SINGLE,
        lossless=False,
        same_picture=same_photo,
        has_masks=True,
        has_tables=True,
        has_patients=False,
        suggest_labels=True,
        few_shot=True,
        has_positive_class=False,
        has_heat_maps=False,
        too_few_key="few_photos",
        held_out=(
            "Each object was judged by the one of {folds} models that had not seen its photo. "
            "These are teaching photos: real tables are usually harder."
        ),
        unknown="It is unlike every teaching photo. It may be wrapped, on its side, or new.",
        limits=(
            "The figures hold for photos like these. Another background, camera or brand can lower "
            "them sharply.",
            "Table photos count as independent, though several may show one arrangement. Intervals "
            "are then too narrow.",
        ),
    ),
    Kind.RADIOGRAPH: Traits(
        image_noun="film",
        object_noun="film",
        group_noun="patient",
        layout=Layout.FILM,
        lossless=True,
        same_picture=same_film,
        has_masks=False,
        has_tables=False,
        has_patients=True,
        suggest_labels=False,  # it would write the model's bias into the truth
        few_shot=False,
        has_positive_class=True,
        has_heat_maps=True,
        too_few_key="few_patients",
        held_out="Each film was judged by the one of {folds} models that had not seen its patient.",
        unknown="It is unlike the teaching films, so the model's answer means little.",
        limits=(
            "The figures hold for films like these. At another hospital, or with other devices, "
            "they can be much lower.",
            "Precision and NPV depend on how common the finding is. Scores are not probabilities.",
        ),
    ),
}
