"""SAM 2.1 tiny: a slow image encoder and a quick mask decoder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.basics.progress import Progress
from engine.ml.arrays import Floats, Pixels
from engine.ml.networks.registry import SAM
from engine.ml.networks.runtime import Graph, cores, open_session

# What a mark means to the decoder.
OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)


@dataclass(frozen=True)
class Embedding:
    """For a square of 1,024 pixels. A smaller one has fewer cells, in proportion."""

    fine: Floats  # (1, 32, 256, 256)
    medium: Floats  # (1, 64, 128, 128)
    coarse: Floats  # (1, 256, 64, 64)

    @property
    def side(self) -> int:
        return 16 * int(self.coarse.shape[-1])

    @property
    def cells(self) -> Floats:
        """A description of each of the photo's coarse cells, row by row: (cells, 256)."""
        return np.ascontiguousarray(self.coarse[0].reshape(SAM.width, -1).T)


class SamNetwork:
    def __init__(self, encoder: Path, decoder: Path) -> None:
        self._encode, self._decode = (open_session(file, cores()) for file in (encoder, decoder))
        self._positions: dict[int, Floats] = {}  # of the coarse cells, alike for all of one side

    def encode(self, square: Pixels) -> Embedding:
        """Describe an RGB square whose side is a multiple of 32."""
        fine, medium, coarse, self._positions[len(square)] = self._encode(square=square[None])
        return Embedding(fine, medium, coarse)

    def decode(self, embedding: Embedding, marks: Floats) -> tuple[Floats, Floats]:
        """Give each mask's logits, at a quarter of the side, and the IoU that SAM expects of it.

        A mark is a row of x and y, from 0 to 1, and its meaning. A lone click could mean a detail,
        a part or the whole, so it gets three masks. Any other prompt gets one.
        """
        logits, scores = self._decode(
            **vars(embedding), positions=self._positions[embedding.side], marks=marks.astype("f4")
        )
        wanted = np.s_[1:] if len(marks) == 1 else np.s_[:1]
        return logits[wanted], scores[wanted]


def exported(models_folder: Path, progress: Progress) -> list[Path]:
    """Find the encoder's file and the decoder's."""
    graphs = Graph(SAM, "encoder", _export_encoder), Graph(SAM, "decoder", _export_decoder)
    return [graph.exported(models_folder, progress) for graph in graphs]


def _export_encoder(weights: Path, file: Path) -> None:
    from engine.ml.networks.export.sam import export_encoder  # it loads torch

    export_encoder(weights, file)


def _export_decoder(weights: Path, file: Path) -> None:
    from engine.ml.networks.export.sam import export_decoder

    export_decoder(weights, file)
