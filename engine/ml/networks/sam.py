"""SAM 2.1 tiny: a slow image encoder and a quick mask decoder."""

from dataclasses import dataclass
from functools import cache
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

# What a mark means to the decoder.
OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)


@dataclass(frozen=True)
class Embedding:
    """For a square of 1,024 pixels. A smaller one has fewer cells, in proportion."""

    fine: torch.Tensor  # (1, 32, 256, 256)
    medium: torch.Tensor  # (1, 64, 128, 128)
    coarse: torch.Tensor  # (1, 256, 64, 64)

    @property
    def side(self) -> int:
        return 16 * self.coarse.shape[-1]

    @property
    def cells(self) -> Floats:
        """A description of each of the photo's coarse cells, row by row: (cells, 256)."""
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
        self._positions = cache(self._encode_positions)

    @torch.inference_mode()
    def encode(self, square: Pixels) -> Embedding:
        """Describe an RGB square whose side is a multiple of 32."""
        inputs = as_inputs(square[None], SAM).to(self._type)
        *finer, coarse = self._model.get_image_features(inputs).fpn_hidden_states
        grid = len(square) // 16
        levels = (
            level.permute(1, 2, 0).unflatten(2, (grid * step, -1))
            for level, step in zip(
                [*finer, coarse + self._model.no_memory_embedding], (4, 2, 1), strict=True
            )
        )
        return Embedding(*(level.to(self._type).contiguous() for level in levels))

    def _encode_positions(self, grid: int) -> torch.Tensor:
        middles = (torch.arange(grid) + 0.5) / grid
        places = torch.stack(torch.meshgrid(middles, middles, indexing="xy"), dim=-1)
        encoded: torch.Tensor = self._model.shared_image_embedding(places)
        return encoded.permute(2, 0, 1)[None].to(self._type).contiguous()

    @torch.inference_mode()
    def decode(self, embedding: Embedding, marks: Floats) -> tuple[Floats, Floats]:
        """Give each mask's logits, at a quarter of the side, and the IoU that SAM expects of it.

        A mark is a row of x and y, from 0 to 1, and its meaning. A lone click could mean a detail,
        a part or the whole, so it gets three masks. Any other prompt gets one.
        """
        rows = torch.from_numpy(marks).float()[None, None]
        sparse, dense = self._model.prompt_encoder(
            rows[..., :2] * SAM.size - 0.5, rows[..., 2].long(), None, None
        )
        logits, scores, _, _ = self._model.mask_decoder(
            image_embeddings=embedding.coarse,
            image_positional_embeddings=self._positions(embedding.coarse.shape[-1]),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense[..., :1, :1].to(self._type),  # the same in every cell
            multimask_output=len(marks) == 1,
            high_resolution_features=[embedding.fine, embedding.medium],
        )
        return logits[0, 0].float().numpy(), scores[0, 0].float().numpy()
