"""The recipes, their settings, and what a user asks for when starting a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from db.errors import UserError
from db.words import Kind
from engine.wording import listed

MAX_SEED = 2**31 - 1
BACKBONES = {"resnet18": "ResNet-18", "resnet50": "ResNet-50"}
SHOTS = (1, 3, 5)


class Settings(BaseModel):
    """What every recipe has."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    folds: int = Field(default=5, ge=2, le=10)


class FilmSettings(Settings):
    penalty: float = Field(default=100.0, gt=0)


class EquipmentSettings(Settings):
    error_rate: float = Field(default=0.05, ge=0.001, le=0.5)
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
    settings: type[Settings]
    # By name, because the server reads this registry and must not load torch.
    # It is a contract.Method.
    method: str


RECIPES = {
    Kind.EQUIPMENT: {
        "quick": Recipe("A minute or two.", EquipmentSettings, "engine.runs.prototypes:QUICK"),
        "thorough": Recipe(
            "Up to ten minutes. It also learns from outlines and rough masks.",
            ThoroughSettings,
            "engine.runs.prototypes:THOROUGH",
        ),
        "paper": Recipe(
            "The published few-shot method, for comparison. About two hours.",
            PaperSettings,
            "engine.runs.paper:PAPER",
        ),
    },
    Kind.RADIOGRAPH: {
        "quick": Recipe(
            "A minute or two for a thousand films.", FilmSettings, "engine.runs.films:QUICK"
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
