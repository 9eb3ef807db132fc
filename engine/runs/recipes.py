"""The recipes, their settings, and what a user asks for when starting a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from db.errors import UserError
from engine.wording import listed

MAX_SEED = 2**31 - 1


class Settings(BaseModel):
    """What every recipe has."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    folds: int = Field(default=5, ge=2, le=10)


class QuickSettings(Settings):
    penalty: float | None = Field(default=None, gt=0)  # by default, that of the dataset's kind


@dataclass(frozen=True)
class Recipe:
    settings: type[Settings]
    # By name, because the server reads this registry and must not load torch.
    # It takes a contract.Training, and returns a contract.Trained.
    function: str


RECIPES = {"quick": Recipe(QuickSettings, "engine.runs.quick:train")}
DEFAULT_RECIPE = "quick"


@dataclass(frozen=True)
class RunRequest:
    recipe: str = DEFAULT_RECIPE
    classes: tuple[str, ...] = ()  # none stands for every class that has teaching images
    positive: str | None = None
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)

    def checked_settings(self) -> Settings:
        if self.recipe not in RECIPES:
            raise UserError(
                f'No recipe is called "{self.recipe}": there is {listed(list(RECIPES))}.'
            )
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
        model = RECIPES[self.recipe].settings
        try:
            return model.model_validate(self.settings)
        except ValidationError as error:
            fault = error.errors()[0]
            name = fault["loc"][0]
            if name not in model.model_fields:
                known = listed(list(model.model_fields))
                raise UserError(f'The recipe has no setting "{name}": it has {known}.') from error
            raise UserError(
                f'The setting "{name}" is not valid: {fault["msg"].lower()}.'
            ) from error
