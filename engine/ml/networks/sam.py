"""SAM 2.1 tiny: a slow image encoder and a quick mask decoder."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import Sam2Config, Sam2Model

from db.errors import UserError
from engine.ml.arrays import Floats, Pixels
from engine.ml.networks.hardware import has_fast_bfloat16
from engine.ml.networks.inputs import as_inputs
from engine.ml.networks.registry import SAM

SIDE = SAM.size  # the encoder sees every photo squeezed to this square
GRID = 64

# What a mark means to the decoder.
OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)


@dataclass(frozen=True)
class Embedding:
    fine: torch.Tensor  # (1, 32, 256, 256)
    medium: torch.Tensor  # (1, 64, 128, 128)
    coarse: torch.Tensor  # (1, 256, 64, 64)

    @property
    def cells(self) -> Floats:
        """A description of each of the photo's GRID by GRID cells, row by row: (cells, 256)."""
        return self.coarse[0].flatten(1).T.float().numpy()


class SamNetwork:
    def __init__(self, file: Path) -> None:
        # The library's default configuration is the tiny model's, so one file is all it needs.
        model = Sam2Model(Sam2Config()).eval()
        try:
            stored = load_file(file)  # also holds the parts for video, which go unused
            model.load_state_dict({name: stored[name] for name in model.state_dict()})
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise UserError(
                f"The file {file} is damaged or is not {SAM.title}: delete it, and try again."
            ) from error
        # The prompt encoder stays in float32: bfloat16 would move a click by several pixels.
        self._type = torch.bfloat16 if has_fast_bfloat16(model.device) else torch.float32
        model.vision_encoder.to(self._type)
        model.mask_decoder.to(self._type)
        model.mask_decoder.dynamic_multimask_via_stability = False
        self._model = model.requires_grad_(False)
        self._positions = model.get_image_wide_positional_embeddings().to(self._type)

    @torch.inference_mode()
    def encode(self, square: Pixels) -> Embedding:
        """From (SIDE, SIDE, 3) in RGB."""
        levels = self._model.get_image_embeddings(as_inputs(square[None], SAM).to(self._type))
        return Embedding(*(level.to(self._type) for level in levels))

    @torch.inference_mode()
    def decode(self, embedding: Embedding, marks: Floats) -> tuple[Floats, Floats]:
        """Logits of (masks, 256, 256), and the IoU that the network expects of each.

        A mark is a row of x and y, from 0 to 1, and its meaning. A lone click could mean a detail,
        a part or the whole, so it gets three masks. Any other prompt gets one.
        """
        rows = torch.from_numpy(marks).float()[None, None]
        sparse, dense = self._model.prompt_encoder(
            rows[..., :2] * SIDE - 0.5, rows[..., 2].long(), None, None
        )
        logits, scores, _, _ = self._model.mask_decoder(
            image_embeddings=embedding.coarse,
            image_positional_embeddings=self._positions,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense.to(self._type),
            multimask_output=len(marks) == 1,
            high_resolution_features=[embedding.fine, embedding.medium],
        )
        return logits[0, 0].float().numpy(), scores[0, 0].float().numpy()
