"""What can be set in each recipe, with its default and its limits."""

from enum import StrEnum
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic_core import PydanticCustomError

from engine.ml.networks.registry import BACKBONES, DEFAULT_BACKBONE, FROZEN, Network

HOLDOUT_PARTS = 5  # each repeat tests on another fifth
TREATMENTS = {
    "plain": "plain loss",
    "weighted": "weighted loss",
    "focal": "focal loss",
    "adasyn": "ADASYN",
}
SHOTS = (1, 3, 5)


class Scheme(StrEnum):
    """How teaching objects are held out."""

    FOLDS = "folds"
    HOLDOUT = "holdout"  # 70/10/20 within each source
    SOURCES = "sources"  # each source in turn


class Settings(BaseModel):
    """What every recipe has."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    backbones: ClassVar[tuple[str, ...]] = tuple(FROZEN)  # those that the recipe can use

    backbone: str = DEFAULT_BACKBONE
    folds: int = Field(default=5, ge=2, le=10)
    error_rate: float = Field(default=0.05, ge=0.001, le=0.5)

    @field_validator("backbone")
    @classmethod
    def _offered(cls, backbone: str) -> str:
        if backbone not in cls.backbones:
            choices = {"names": " or ".join(cls.backbones)}
            raise PydanticCustomError("backbone", "This recipe takes {names}", choices)
        return backbone

    @property
    def network(self) -> Network:
        return BACKBONES[self.backbone]

    @property
    def variant(self) -> list[str]:
        """The words that tell a run from others of its recipe."""
        return [] if self.backbone == DEFAULT_BACKBONE else [self.network.title]

    @property
    def scheme(self) -> Scheme:
        return Scheme.FOLDS

    @property
    def holdout_repeats(self) -> int | None:
        return None

    @property
    def only_source(self) -> str | None:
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
    penalty: float = Field(default=300.0, gt=0)


class AdaptedSettings(FrozenFilmSettings):
    from_run: int  # whose model is adapted
    source: str  # whose films alone teach and test
    folds: int = Field(default=4, ge=2, le=10)

    @property
    def variant(self) -> list[str]:
        return [*super().variant, f"from run {self.from_run} to {self.source}"]

    @property
    def only_source(self) -> str | None:
        return self.source


class TwinPaperSettings(FilmSettings):
    backbones = ("resnet18", "mobilenetv2")

    split: Scheme = Scheme.HOLDOUT
    backbone: str = "resnet18"
    treatment: Literal["plain", "weighted", "focal", "adasyn"] = "plain"
    epochs: int = Field(default=100, ge=1, le=1000)
    patience: int = Field(default=20, ge=1, le=1000)
    layers: int = Field(default=2, ge=0, le=8)
    planes: int = Field(default=4, ge=1, le=32)
    twin_epochs: int = Field(default=200, ge=1, le=2000)

    @property
    def variant(self) -> list[str]:
        return [self.network.title, TREATMENTS[self.treatment]]


class EquipmentSettings(Settings):
    raw_photos: bool = True


class PaperSettings(EquipmentSettings):
    backbones = ("resnet18", "resnet50")

    backbone: str = "resnet18"
    shots: int = Field(default=5, ge=1, le=10)
    shape: bool = True
    shape_weight: float = Field(default=0.25, gt=0)
    shape_encoder: Literal["shipped", "own"] = "shipped"
    epochs: int = Field(default=50, ge=0, le=1000)
    episodes: int = Field(default=50, ge=1, le=1000)

    @property
    def variant(self) -> list[str]:
        return [self.network.title, f"{self.shots}-shot", *([] if self.shape else ["no shape"])]
