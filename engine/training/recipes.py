"""The recipes, and what a user asks for when starting a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ValidationError

from db.errors import UserError
from db.words import Kind
from engine.basics.wording import counted, listed
from engine.ml.networks import registry
from engine.training.settings import (
    EquipmentSettings,
    FrozenFilmSettings,
    PaperSettings,
    Settings,
    ThoroughFilmSettings,
    ThoroughSettings,
    TwinPaperSettings,
)

MAX_SEED = 2**31 - 1
BACKBONES = {name: network.title for name, network in registry.BACKBONES.items()}
TREATMENTS = {
    "plain": "plain loss",
    "weighted": "weighted loss",
    "focal": "focal loss",
    "adasyn": "ADASYN",
}
SHOTS = (1, 3, 5)


class TwinShape(NamedTuple):
    layers: int = 2  # hidden ones
    planes: int = 4


TWIN, BASE, SOURCE_ALONE = "twin", "base", "source_alone"
ABLATION = {TWIN: TwinShape()} | {
    f"twin_{shape.layers}_{shape.planes}": shape
    for shape in (
        *(TwinShape(layers=n) for n in (1, 3, 4)),
        *(TwinShape(planes=n) for n in (1, 2, 8)),
    )
}
METHODS = {
    "prototypes": "Prototypes",
    "protonet": "ProtoNet",
    "weighted_logistic": "Weighted head",
    "plain_logistic": "Plain head",
    "tuned_threshold": "Plain head, tuned threshold",
    **{
        name: f"Twin, {counted(shape.layers, 'layer')} and {counted(shape.planes, 'plane')}"
        for name, shape in ABLATION.items()
    },
    TWIN: "Twin",
    BASE: "Base network",
    SOURCE_ALONE: "The source alone",
}


@dataclass(frozen=True)
class Recipe:
    summary: str
    method_in_words: str
    settings: type[Settings]
    # By name, because the server reads this registry and must not load torch.
    # It is a contract.Method.
    method: str
    # The settings that its paper compares. A grid is a run for every combination.
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    variant: Callable[[Mapping[str, Any]], str] | None = None  # names a run's place in the grid
    episodic: bool = False  # trained and validated in few-shot episodes


RECIPES = {
    Kind.EQUIPMENT: {
        "quick": Recipe(
            "A minute or two.",
            "the nearest class mean, by features of a frozen DINOv2 network and each outline's "
            "width.",
            EquipmentSettings,
            "engine.training.methods.prototypes:QUICK",
        ),
        "thorough": Recipe(
            "Up to ten minutes. It also learns from outlines and rough masks.",
            "the nearest class mean, by features of a frozen DINOv2 network on each object and "
            "its silhouette, and each outline's width.",
            ThoroughSettings,
            "engine.training.methods.prototypes:THOROUGH",
        ),
        "paper": Recipe(
            "The published few-shot method, for comparison. About two hours.",
            "a prototypical network of a fine-tuned ResNet and a frozen shape encoder.",
            PaperSettings,
            "engine.training.methods.paper:PAPER",
            grid={"backbone": PaperSettings.backbones, "shots": SHOTS},
            variant=lambda s: f"{s['shots']}-shot{'' if s['shape'] else ', no shape'}",
            episodic=True,
        ),
    },
    Kind.RADIOGRAPH: {
        "quick": Recipe(
            "A minute or two for a thousand films.",
            "logistic regression with classes weighted alike, on features of a frozen DINOv2 "
            "network.",
            FrozenFilmSettings,
            "engine.training.methods.films:QUICK",
        ),
        "thorough": Recipe(
            "A few minutes. It also learns from the network's middle layers, which see texture.",
            "logistic regression with classes weighted alike, on four layers of a frozen DINOv2 "
            "network.",
            ThoroughFilmSettings,
            "engine.training.methods.films:THOROUGH",
        ),
        "paper": Recipe(
            "The published Twin Augmentation, for comparison. An hour or more.",
            "an ImageNet network fine-tuned on the films, and a Twin head on its frozen encodings.",
            TwinPaperSettings,
            "engine.training.methods.twin_paper:PAPER",
            grid={"backbone": TwinPaperSettings.backbones, "treatment": tuple(TREATMENTS)},
            variant=lambda s: TREATMENTS[s["treatment"]],
        ),
        "ablation": Recipe(
            "The quick recipe, with Twin heads of several depths and numbers of planes.",
            "logistic regression and several Twin heads, on features of a frozen DINOv2 network.",
            FrozenFilmSettings,
            "engine.training.methods.films:TWIN_ABLATION",
        ),
    },
}
DEFAULT_RECIPE = "quick"


@dataclass(frozen=True)
class RunRequest:
    recipe: str = DEFAULT_RECIPE
    classes: tuple[str, ...] = ()  # none stands for every class that has teaching images
    positive: str | None = None
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)

    def checked_settings(self, kind: Kind) -> Settings:
        if self.recipe not in RECIPES[kind]:
            known = listed(list(RECIPES[kind]))
            raise UserError(
                f'No recipe is called "{self.recipe}": this kind of dataset has {known}.'
            )
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
        model = RECIPES[kind][self.recipe].settings
        try:
            return model.model_validate(self.settings)
        except ValidationError as error:
            fault = error.errors()[0]
            name = fault["loc"][0]
            if name not in model.model_fields:
                known = listed(list(model.model_fields), 20)
                raise UserError(f'The recipe has no setting "{name}": it has {known}.') from error
            raise UserError(
                f'The setting "{name}" is not valid: {fault["msg"].lower()}.'
            ) from error
