"""The recipes for chest radiographs."""

from engine.ml.masks.feature_specs import FILM, FILM_IN_DEPTH, FeatureSpec
from engine.training.contract import Method
from engine.training.methods.registry import TWIN, TWIN_SHAPES
from engine.training.recipes.recipe import Recipe
from engine.training.settings import (
    TREATMENTS,
    FrozenFilmSettings,
    ThoroughFilmSettings,
    TwinPaperSettings,
)


def _frozen(spec: FeatureSpec, *twins: str) -> Method:
    from engine.training.methods.films import FrozenHeads

    return FrozenHeads(spec, {name: TWIN_SHAPES[name] for name in twins})


def _paper() -> Method:
    from engine.training.methods.twin_paper import TwinAugmentation

    return TwinAugmentation()


QUICK = Recipe(
    "A minute or two for a thousand films.",
    "logistic regression with classes weighted alike, on features of a frozen DINOv2 network.",
    FrozenFilmSettings,
    lambda: _frozen(FILM, TWIN),
)
THOROUGH = Recipe(
    "A few minutes. It also learns from the network's middle layers, which see texture.",
    "logistic regression with classes weighted alike, on four layers of a frozen DINOv2 network.",
    ThoroughFilmSettings,
    lambda: _frozen(FILM_IN_DEPTH, TWIN),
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
    lambda: _frozen(FILM, *TWIN_SHAPES),
)
