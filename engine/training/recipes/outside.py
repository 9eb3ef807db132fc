"""What stands in a recipe's place in a run of outside scores."""

from typing import NoReturn

from db.errors import UserError
from engine.training.recipes.recipe import Recipe
from engine.training.settings import Settings

OUTSIDE = "outside"  # as a run's recipe, and as the method of its predictions
NO_MODEL = "holds scores from outside Wardlens, and no model"


class OutsideSettings(Settings):
    threshold: float  # from 0 to 1. A score that reaches it is called positive
    column: str | None = None  # the header of a sheet's scores
    reading: int | None = None  # or whose answers they are
    reader: str | None = None


def _no_method() -> NoReturn:
    raise UserError(f"This run {NO_MODEL}.")


OUTSIDE_RECIPE = Recipe(
    "Scores that were made elsewhere.",
    "scores that were made outside Wardlens, judged as they came.",
    OutsideSettings,
    _no_method,
)
