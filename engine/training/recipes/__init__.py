"""The registry of recipes, and what a user asks for when starting a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from db.errors import UserError
from db.words import Kind
from engine.basics.wording import listed
from engine.training.recipes import equipment, radiographs
from engine.training.recipes.recipe import Recipe
from engine.training.settings import Settings

MAX_SEED = 2**31 - 1
ADAPTED = "adapted"
RECIPES = {
    Kind.EQUIPMENT: {
        "quick": equipment.QUICK,
        "thorough": equipment.THOROUGH,
        "paper": equipment.PAPER,
    },
    Kind.RADIOGRAPH: {
        "quick": radiographs.QUICK,
        "thorough": radiographs.THOROUGH,
        "paper": radiographs.PAPER,
        "ablation": radiographs.ABLATION,
        ADAPTED: radiographs.ADAPTED,
    },
}
DEFAULT_RECIPE = "quick"


def offered_recipes(kind: Kind) -> dict[str, Recipe]:
    return {name: recipe for name, recipe in RECIPES[kind].items() if recipe.offered}


@dataclass(frozen=True)
class RunRequest:
    recipe: str = DEFAULT_RECIPE
    classes: tuple[str, ...] = ()  # none stands for every class that has teaching images
    positive: str | None = None
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)

    def checked_settings(self, kind: Kind) -> Settings:
        if self.recipe not in RECIPES[kind]:
            known = listed(list(offered_recipes(kind)))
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
