"""How well an autoencoder reconstructs masks. Pages read it, so it needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fidelity:
    """Means and standard deviations over `count` masks."""

    count: int
    ssim: float
    ssim_sd: float
    dice: float
    dice_sd: float
