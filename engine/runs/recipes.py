"""The recipes, their settings, and what a user asks for when starting a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from db.errors import UserError
from db.words import Kind
from engine.wording import counted, listed

MAX_SEED = 2**31 - 1
HOLDOUT_PARTS = 5  # each repeat tests on another fifth
BACKBONES = {"resnet18": "ResNet-18", "resnet50": "ResNet-50", "mobilenetv2": "MobileNetV2"}
TREATMENTS = {
    "plain": "plain loss",
    "weighted": "weighted loss",
    "focal": "focal loss",
    "adasyn": "ADASYN",
}
SHOTS = (1, 3, 5)
# What each kind's paper compares. A grid is a run for every combination.
GRIDS: dict[Kind, dict[str, Sequence[Any]]] = {
    Kind.EQUIPMENT: {"backbone": ("resnet18", "resnet50"), "shots": SHOTS},
    Kind.RADIOGRAPH: {"backbone": ("resnet18", "mobilenetv2"), "treatment": tuple(TREATMENTS)},
}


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


class Scheme(StrEnum):
    """How teaching objects are held out."""

    FOLDS = "folds"
    HOLDOUT = "holdout"  # 70/10/20 within each source
    SOURCES = "sources"  # each source in turn


class Settings(BaseModel):
    """What every recipe has."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    folds: int = Field(default=5, ge=2, le=10)
    error_rate: float = Field(default=0.05, ge=0.001, le=0.5)

    @property
    def scheme(self) -> Scheme:
        return Scheme.FOLDS

    @property
    def holdout_repeats(self) -> int | None:
        return None


class FilmSettings(Settings):
    split: Scheme = Scheme.FOLDS
    repeats: int = Field(default=3, ge=1, le=HOLDOUT_PARTS)
    balance_sources: bool = False
    sensitivity: float | None = Field(default=None, ge=0.01, le=1)

    @property
    def scheme(self) -> Scheme:
        return self.split

    @property
    def holdout_repeats(self) -> int | None:
        return self.repeats if self.split is Scheme.HOLDOUT else None


class FrozenFilmSettings(FilmSettings):
    penalty: float = Field(default=100.0, gt=0)


class ThoroughFilmSettings(FrozenFilmSettings):
    penalty: float = Field(default=800.0, gt=0)  # for eight times the features


class TwinPaperSettings(FilmSettings):
    split: Scheme = Scheme.HOLDOUT
    backbone: Literal["resnet18", "mobilenetv2"] = "resnet18"
    treatment: Literal["plain", "weighted", "focal", "adasyn"] = "plain"
    epochs: int = Field(default=100, ge=1, le=1000)
    patience: int = Field(default=20, ge=1, le=1000)
    layers: int = Field(default=2, ge=0, le=8)
    planes: int = Field(default=4, ge=1, le=32)
    twin_epochs: int = Field(default=200, ge=1, le=2000)


class EquipmentSettings(Settings):
    raw_photos: bool = False


class ThoroughSettings(EquipmentSettings):
    raw_photos: bool = True


class PaperSettings(ThoroughSettings):
    backbone: Literal["resnet18", "resnet50"] = "resnet18"
    shots: int = Field(default=5, ge=1, le=10)
    shape: bool = True
    shape_weight: float = Field(default=0.25, gt=0)
    shape_encoder: Literal["shipped", "own"] = "shipped"
    epochs: int = Field(default=50, ge=0, le=1000)
    episodes: int = Field(default=50, ge=1, le=1000)


@dataclass(frozen=True)
class Recipe:
    summary: str
    method_in_words: str
    settings: type[Settings]
    # By name, because the server reads this registry and must not load torch.
    # It is a contract.Method.
    method: str


RECIPES = {
    Kind.EQUIPMENT: {
        "quick": Recipe(
            "A minute or two.",
            "the nearest class mean, by features of a frozen DINOv2 network and each outline's "
            "width.",
            EquipmentSettings,
            "engine.runs.prototypes:QUICK",
        ),
        "thorough": Recipe(
            "Up to ten minutes. It also learns from outlines and rough masks.",
            "the nearest class mean, by features of a frozen DINOv2 network on each object and "
            "its silhouette, and each outline's width.",
            ThoroughSettings,
            "engine.runs.prototypes:THOROUGH",
        ),
        "paper": Recipe(
            "The published few-shot method, for comparison. About two hours.",
            "a prototypical network of a fine-tuned ResNet and a frozen shape encoder.",
            PaperSettings,
            "engine.runs.paper:PAPER",
        ),
    },
    Kind.RADIOGRAPH: {
        "quick": Recipe(
            "A minute or two for a thousand films.",
            "logistic regression with classes weighted alike, on features of a frozen DINOv2 "
            "network.",
            FrozenFilmSettings,
            "engine.runs.films:QUICK",
        ),
        "thorough": Recipe(
            "A few minutes. It also learns from the network's middle layers, which see texture.",
            "logistic regression with classes weighted alike, on four layers of a frozen DINOv2 "
            "network.",
            ThoroughFilmSettings,
            "engine.runs.films:THOROUGH",
        ),
        "paper": Recipe(
            "The published Twin Augmentation, for comparison. An hour or more.",
            "an ImageNet network fine-tuned on the films, and a Twin head on its frozen encodings.",
            TwinPaperSettings,
            "engine.runs.twin_paper:PAPER",
        ),
        "ablation": Recipe(
            "The quick recipe, with Twin heads of several depths and numbers of planes.",
            "logistic regression and several Twin heads, on features of a frozen DINOv2 network.",
            FrozenFilmSettings,
            "engine.runs.films:TWIN_ABLATION",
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
