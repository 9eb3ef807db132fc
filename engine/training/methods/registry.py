"""The methods' names, as stored with each prediction, and their titles."""

from typing import NamedTuple

from engine.basics.wording import counted


class TwinShape(NamedTuple):
    layers: int = 2  # hidden ones
    planes: int = 4


TWIN, BASE, SOURCE_ALONE = "twin", "base", "source_alone"
SOURCE_HELD_OUT = "source_held_out"  # no rival: the main method, taught by the other sources only
TWIN_SHAPES = {TWIN: TwinShape()} | {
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
        for name, shape in TWIN_SHAPES.items()
    },
    TWIN: "Twin",
    BASE: "Base network",
    SOURCE_ALONE: "The source alone",
    "outside": "The outside scores",
}
