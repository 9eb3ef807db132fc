import pytest
import torch

from engine.ml.networks.backbone import timm_network
from engine.ml.networks.registry import BACKBONES


@pytest.mark.parametrize("network", BACKBONES.values(), ids=BACKBONES)
def test_an_entry_agrees_with_what_timm_says_of_its_weights(network):
    with torch.device("meta"):
        built = timm_network(network, None)
    card = built.pretrained_cfg
    assert f"timm/{card['architecture']}.{card['tag']}" == network.repository
    assert (network.mean, network.std) == (card["mean"], card["std"])
    assert network.width == built.num_features
    assert not network.depths or network.depths[-1] == len(built.blocks)
