"""Every pretrained network, as one entry each. Reading this loads no torch."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

Channels: TypeAlias = tuple[float, float, float]


class Pooling(StrEnum):
    """How a transformer's tokens become one vector."""

    CLASS_TOKEN = "class token"
    IN_DEPTH = "in depth"  # the class token and the patches' mean, at each of a network's depths
    LUNG_ZONES = "lung zones"  # the class token, and five poolings of the lungs at each stage


@dataclass(frozen=True)
class Readout:
    pooling: Pooling = Pooling.CLASS_TOKEN
    int8: bool = False  # its large products. That is so on every processor, or on none

    def __str__(self) -> str:
        return f"{self.pooling} in {'int8' if self.int8 else 'float32'}"


@dataclass(frozen=True)
class Network:
    title: str
    repository: str  # of its weights, on huggingface.co
    width: int  # features of one token, or of a convolutional network's pooled output
    size: int = 224  # of its square input, in pixels
    patch: int = 14  # the side of a transformer's patch, in pixels
    depths: tuple[int, ...] = ()  # a transformer's blocks that give features, ending with its last
    # Its blocks whose patches describe a film. Those of one stage are averaged.
    stages: tuple[tuple[int, ...], ...] = ((5, 6, 7), (8, 9, 10))
    mean: Channels = (0.485, 0.456, 0.406)  # the normalisation of its input: ImageNet's by default
    std: Channels = (0.229, 0.224, 0.225)

    def features(self, pooling: Pooling) -> int:
        """Count the features that a pooling gives."""
        tokens = {
            Pooling.IN_DEPTH: 2 * len(self.depths),
            Pooling.LUNG_ZONES: 1 + 5 * len(self.stages),
        }
        return self.width * tokens.get(pooling, 1)

    @property
    def zones_width(self) -> int:
        return self.features(Pooling.LUNG_ZONES)

    @property
    def name(self) -> str:
        return self.repository.split("/")[1]

    @property
    def file(self) -> str:
        """The name of its weights in a workspace's models folder."""
        return f"{self.name}.safetensors"


# The keys are values of the `backbone` setting. These are timm's transformers, and stay frozen.
FROZEN = {
    "dinov2-small": Network(
        "DINOv2-small", "timm/vit_small_patch14_dinov2.lvd142m", 384, depths=(6, 8, 10, 12)
    ),
    "dinov2-base": Network(
        "DINOv2-base", "timm/vit_base_patch14_dinov2.lvd142m", 768, depths=(6, 8, 10, 12)
    ),
}
DEFAULT_BACKBONE = "dinov2-small"
# The papers' recipes fine-tune these, and a stored model holds all of its own weights. The ResNets
# are torchvision's first, since timm's later ones barely move under the equipment paper's SGD.
FINE_TUNED = {
    "mobilenetv2": Network("MobileNetV2", "timm/mobilenetv2_100.ra_in1k", 1280),
    "resnet18": Network("ResNet-18", "timm/resnet18.tv_in1k", 512),
    "resnet50": Network("ResNet-50", "timm/resnet50.tv_in1k", 2048),
}
BACKBONES = FROZEN | FINE_TUNED
SAM = Network("SAM 2.1 tiny", "facebook/sam2.1-hiera-tiny", 256, size=1024)
EVERY_NETWORK = (*FROZEN.values(), SAM, *FINE_TUNED.values())
FASTSAM_FILES = ("FastSAM-x.pt", "FastSAM-s.pt")  # put there by hand. The larger is preferred
