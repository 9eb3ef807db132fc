"""SAM 2.1 tiny from transformers, as an image encoder and a mask decoder."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import Sam2Config, Sam2Model

from engine.ml.networks.export.writing import write
from engine.ml.networks.inputs import as_inputs
from engine.ml.networks.registry import SAM
from engine.ml.networks.weights import damaged

EXAMPLE_SIDE = 160  # which the windows do not tile, so that the export takes in their padding


class _Part(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        # The library's default configuration is the tiny model's, so one file is all it needs.
        self.model = Sam2Model(Sam2Config()).eval()
        try:
            stored = load_file(weights)  # also holds the parts for video, which go unused
            self.model.load_state_dict({name: stored[name] for name in self.model.state_dict()})
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise damaged(SAM, weights) from error


class ImageEncoder(_Part):
    def __init__(self, weights: Path) -> None:
        super().__init__(weights)
        self.model.vision_encoder.backbone._get_pos_embed = self._positions

    def _positions(self, size: tuple[int, int]) -> Tensor:
        """Enlarge the position table by two products. ONNX Runtime's bicubic resize is slow."""
        hiera, side = self.model.vision_encoder.backbone, size[0]
        table, window = hiera.pos_embed, hiera.pos_embed_window
        few = int(table.shape[-1])
        spread = nn.functional.interpolate(torch.eye(few)[None, None], (side, few), mode="bicubic")
        tiles = side // window.shape[-1]
        positions: Tensor = spread @ table @ spread.transpose(2, 3) + window.repeat(
            1, 1, tiles, tiles
        )
        return positions.permute(0, 2, 3, 1)

    def forward(self, square: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Give an `Embedding` and its positions, for pixels of (1, side, side, 3)."""
        model = self.model
        fine, medium, coarse = model.vision_encoder(as_inputs(square, SAM)).fpn_hidden_states
        middles = (torch.arange(coarse.shape[-1]) + 0.5) / coarse.shape[-1]
        places = torch.stack(torch.meshgrid(middles, middles, indexing="xy"), dim=-1)
        return (
            model.mask_decoder.conv_s0(fine),
            model.mask_decoder.conv_s1(medium),
            coarse + model.no_memory_embedding.reshape(1, -1, 1, 1),
            model.shared_image_embedding(places).permute(2, 0, 1)[None],
        )


class MaskDecoder(_Part):
    def __init__(self, weights: Path) -> None:
        super().__init__(weights)
        # Where the library would choose among the four masks, all are kept.
        self.model.mask_decoder._dynamic_multimask_via_stability = lambda *both: both

    def forward(
        self, fine: Tensor, medium: Tensor, coarse: Tensor, positions: Tensor, marks: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Give four masks' logits and expected IoUs: the plain one, then a lone click's three."""
        rows = marks[None, None]
        sparse, dense = self.model.prompt_encoder(
            rows[..., :2] * SAM.size - 0.5, rows[..., 2].long(), None, None
        )
        logits, scores, _, _ = self.model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=positions,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense[..., :1, :1],  # the same in every cell
            multimask_output=False,
            high_resolution_features=[fine, medium],
        )
        return logits[0, 0], scores[0, 0]


def export_encoder(weights: Path, file: Path) -> None:
    square = torch.zeros(1, EXAMPLE_SIDE, EXAMPLE_SIDE, 3, dtype=torch.uint8)
    write(ImageEncoder(weights), {"square": square}, {"square": [1, 2]}, file)


def export_decoder(weights: Path, file: Path) -> None:
    levels = {"fine": (32, 4), "medium": (64, 8), "coarse": (256, 16), "positions": (256, 16)}
    example = {
        name: torch.zeros(1, channels, EXAMPLE_SIDE // stride, EXAMPLE_SIDE // stride)
        for name, (channels, stride) in levels.items()
    }
    varying = {name: [2, 3] for name in levels} | {"marks": [0]}
    write(MaskDecoder(weights), example | {"marks": torch.zeros(3, 3)}, varying, file)
