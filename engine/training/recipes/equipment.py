"""The recipes for equipment photos."""

from engine.training.contract import Method
from engine.training.methods import prototypes
from engine.training.recipes.recipe import Recipe
from engine.training.settings import SHOTS, EquipmentSettings, PaperSettings


def _paper() -> Method:
    from engine.training.methods.paper import Paper

    return Paper()


QUICK = Recipe(
    "A few minutes.",
    "the nearest class mean, by features of a frozen DINOv2 network and each outline's width.",
    EquipmentSettings,
    lambda: prototypes.QUICK,
)
THOROUGH = Recipe(
    "Up to ten minutes. It also learns from outlines and rough masks.",
    "the nearest class mean, by features of a frozen DINOv2 network on each object and its "
    "silhouette, and each outline's width.",
    EquipmentSettings,
    lambda: prototypes.THOROUGH,
)
PAPER = Recipe(
    "The published few-shot method, for comparison. About two hours.",
    "a prototypical network of a fine-tuned ResNet and a frozen shape encoder.",
    PaperSettings,
    _paper,
    grid={"backbone": PaperSettings.backbones, "shots": SHOTS},
    episodic=True,
)
