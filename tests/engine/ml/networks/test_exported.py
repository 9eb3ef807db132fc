"""What ONNX Runtime computes, against timm and transformers run as their makers run them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file
from timm.layers.pos_embed import resample_abs_pos_embed
from transformers import Sam2Config, Sam2Model

from db.errors import UserError
from engine.basics.progress import silent
from engine.ml.masks.film_specs import ZONES
from engine.ml.networks import sam
from engine.ml.networks.export.transformer import Transformer
from engine.ml.networks.frozen import Backbone
from engine.ml.networks.inputs import as_inputs
from engine.ml.networks.patches import as_strip
from engine.ml.networks.registry import FROZEN, SAM, Network, Pooling, Readout
from engine.ml.networks.runtime import Graph, open_session
from engine.ml.networks.weights import fetch
from tests.conftest import download_or_skip
from tools.objectness.photos import draw_photo

DINOV2 = FROZEN["dinov2-small"]


def photo(seed, side=224):
    return cv2.resize(draw_photo(np.random.default_rng(seed))[0], (side, side))


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.fixture(scope="module")
def folder(dinov2, tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def plain(folder):
    source = {"file": str(fetch(DINOV2, folder, silent))}
    network = timm.create_model(DINOV2.name, True, pretrained_cfg_overlay=source, img_size=224)
    return network.eval().requires_grad_(False)


def test_float_features_are_timms(folder, plain):
    view, backbone = photo(0), Backbone(DINOV2, folder)
    layers = plain.get_intermediate_layers(
        as_inputs(view[None], DINOV2), [5, 7, 9, 11], return_prefix_tokens=True, norm=True
    )
    tokens, means = [t[0, 0] for _, t in layers], [patches[0].mean(0) for patches, _ in layers]
    assert backbone.embed([view], Readout())[0] == pytest.approx(tokens[-1].numpy(), abs=1e-3)
    in_depth = backbone.embed([view], Readout(Pooling.IN_DEPTH))[0]
    assert in_depth == pytest.approx(torch.cat(tokens + means).numpy(), abs=1e-3)


def test_a_masked_view_is_seen_on_the_patches_of_its_object(folder, plain):
    view = np.dstack([photo(1), np.full((224, 224), 255, np.uint8)])  # it fits on 8 by 8
    small = cv2.resize(view[..., :3], (112, 112), interpolation=cv2.INTER_AREA)
    patches = plain.patch_embed.proj(as_inputs(small[None], DINOV2)).flatten(2).mT
    tokens = torch.hstack([plain.cls_token, patches])
    tokens += resample_abs_pos_embed(plain.pos_embed, [8, 8])
    (found,) = Backbone(DINOV2, folder).embed([view], Readout(), 64)
    assert found == pytest.approx(plain.norm(plain.blocks(tokens))[0, 0].numpy(), abs=1e-3)


def test_int8_features_are_near_the_float_ones_whatever_is_seen_beside_them(folder):
    views, backbone = [photo(seed) for seed in range(3)], Backbone(DINOV2, folder)
    exact = Transformer(DINOV2, fetch(DINOV2, folder, silent), Pooling.LUNG_ZONES)
    together = backbone.embed(views, ZONES.readout)
    with torch.no_grad():
        expected = exact(*map(torch.tensor, as_strip(views[1], DINOV2.patch)))[0].numpy()
    assert 0.98 < cosine(together[1], expected) < 0.99999
    assert (backbone.embed(views[1:2], ZONES.readout)[0] == together[1]).all()
    assert (backbone.embed(views[1:2], Readout(int8=True))[0] == together[1, :384]).all()


@pytest.mark.parametrize("side", [256, 448])  # with padded windows, and without
def test_sam_answers_as_in_transformers(tmp_path, side):
    download_or_skip(tmp_path, SAM)
    config, grid = Sam2Config(), side // 16
    config.vision_config.backbone_feature_sizes = [[grid * n] * 2 for n in (4, 2, 1)]
    config.prompt_encoder_config.image_size = side
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    plain = Sam2Model(config).eval().requires_grad_(False)
    plain.load_state_dict(load_file(fetch(SAM, tmp_path, silent)), strict=False)
    square, ours = photo(2, side), sam.SamNetwork(*sam.exported(tmp_path, silent))
    theirs, embedding = (
        plain.get_image_embeddings(as_inputs(square[None], SAM)),
        ours.encode(square),
    )
    for marks in ([[0.5, 0.4, 1]], [[0.5, 0.4, 1], [0.2, 0.3, 0]]):
        rows = torch.tensor(marks)[None, None]
        expected = plain(
            image_embeddings=theirs,
            input_points=rows[..., :2] * side - 0.5,
            input_labels=rows[..., 2].long(),
            multimask_output=len(marks) == 1,
        )
        logits, scores = ours.decode(embedding, np.array(marks))
        assert np.abs(logits - expected.pred_masks[0, 0].numpy()).max() < 0.01
        assert scores == pytest.approx(expected.iou_scores[0, 0].numpy(), abs=1e-3)


def test_an_export_is_made_once_says_so_and_is_not_used_if_it_failed(tmp_path):
    network, made, said = Network("Tiny", "nobody/tiny", 8), [], set()
    (tmp_path / network.file).touch()

    def export(weights, file):
        made.append(weights)
        file.write_bytes(b"no graph")
        if len(made) == 1:
            raise MemoryError

    def exported(_=None):
        return Graph(network, "all", export).exported(tmp_path, lambda stage, _: said.add(stage))

    with pytest.raises(MemoryError):
        exported()
    with ThreadPoolExecutor(4) as threads:
        (file,) = set(threads.map(exported, range(4)))
    assert len(made) == 2
    assert said == {"Preparing the Tiny network (only once)"}
    with pytest.raises(UserError, match=r"all, \d+\.onnx is damaged"):
        open_session(file, 1)


def test_once_exported_a_network_loads_no_torch_and_has_telemetry_off(folder):
    Backbone(DINOV2, folder).prepare(Readout(), silent)
    program = """
import os, pathlib, sys
from engine.ml.networks.frozen import Backbone, np
from engine.ml.networks.registry import FROZEN, Readout
import engine.ml.segmenters.sam
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def note(event, about):
    if event == "import" and about[0] in ("torch", "onnxruntime"):
        print(about[0], os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(note)
Backbone(FROZEN["dinov2-small"], pathlib.Path()).embed(np.zeros((1, 224, 224, 3), "u1"), Readout())
"""
    ran = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert ran.stdout == "onnxruntime 1\n"
