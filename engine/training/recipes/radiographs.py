"""The recipes for chest radiographs."""

from engine.ml.masks.feature_specs import FeatureSpec
from engine.ml.masks.film_specs import BY_ZONE, ZONES
from engine.training.contract import Method
from engine.training.methods.registry import TWIN, TWIN_SHAPES
from engine.training.recipes.recipe import Recipe
from engine.training.settings import (
    TREATMENTS,
    AdaptedSettings,
    FrozenFilmSettings,
    TwinPaperSettings,
)


def _frozen(specs: tuple[FeatureSpec, ...], *twins: str) -> Method:
    from engine.training.methods.films import FrozenHeads

    return FrozenHeads(specs, {name: TWIN_SHAPES[name] for name in twins})


def _adapted() -> Method:
    from engine.training.methods.adapted import Adapted

    return Adapted()


def _paper() -> Method:
    from engine.training.methods.twin_paper import TwinAugmentation

    return TwinAugmentation()


QUICK = Recipe(
    "Two or three minutes for a thousand films.",
    "logistic regression with classes weighted alike, on the lung zones as a frozen DINOv2 "
    "network describes them.",
    FrozenFilmSettings,
    lambda: _frozen((ZONES,), TWIN),
)
THOROUGH = Recipe(
    "Three times as long, and a little better. It looks at each film in three framings.",
    "logistic regression with classes weighted alike, on the lung zones as a frozen DINOv2 "
    "network describes them in three framings.",
    FrozenFilmSettings,
    lambda: _frozen(BY_ZONE, TWIN),
)
PAPER = Recipe(
    "The published Twin Augmentation, for comparison. An hour or more.",
    "an ImageNet network fine-tuned on the films, and a Twin head on its frozen encodings.",
    TwinPaperSettings,
    _paper,
    grid={"backbone": TwinPaperSettings.backbones, "treatment": tuple(TREATMENTS)},
)
ABLATION = Recipe(
    "The quick recipe, with Twin heads of several depths and numbers of planes.",
    "logistic regression and several Twin heads, on features of a frozen DINOv2 network.",
    FrozenFilmSettings,
    lambda: _frozen((ZONES,), *TWIN_SHAPES),
)
ADAPTED = Recipe(
    "Another run's model, adapted to one hospital.",
    "another run's logistic regression, with a second one and a threshold fitted to local films.",
    AdaptedSettings,
    _adapted,
    offered=False,
)
