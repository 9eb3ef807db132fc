"""What a training loop reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1
    training_loss: float
    validation_loss: float
    seconds: float
