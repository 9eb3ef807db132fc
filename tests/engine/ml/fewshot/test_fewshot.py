import cv2
import numpy as np
import pytest
import torch

from engine.ml.fewshot.autoencoder import SEARCHED, ShapeAutoencoder, dice, load_autoencoder, ssim
from engine.ml.fewshot.episodes import draw_episode
from engine.ml.fewshot.preparation import AUGMENTATIONS, augmented, cleaned, coupled_crop, mask_crop
from engine.ml.fewshot.protonet import ProtoNet, Task, train_episodes
from engine.ml.fewshot.reliability import reliability_score
from engine.ml.fewshot.shape_study import fidelity
from engine.ml.networks.backbone import Encoder
from engine.ml.networks.registry import Network
from engine.training.shapes import SHIPPED_ENCODER
from tests.support import shape_photo


def crop(shape, seed):
    photo, mask = shape_photo(shape, seed)
    return coupled_crop(np.asarray(photo), mask)


def test_a_crop_has_its_frame_and_no_background():
    coupled = crop("ring", 0)
    assert cv2.boundingRect(np.ascontiguousarray(coupled[..., 3])) == (20, 20, 88, 88)
    assert not coupled[coupled[..., 3] == 0].any()
    assert not coupled[64, 64].any()  # the hole


def test_the_eighty_augmentations_keep_the_area_and_turn_about_the_centre_of_mass():
    mask = np.zeros((90, 90), bool)
    mask[40:50, 5:85] = mask[20:50, 70:85] = True
    original = coupled_crop(np.full((90, 90, 3), 200, np.uint8), mask)
    copies = [augmented(original, number)[..., 3].astype(float) for number in range(AUGMENTATIONS)]
    assert np.array_equal(copies[0], original[..., 3])
    assert np.allclose([copy.sum() for copy in copies], copies[0].sum(), rtol=0.02)
    centres = [
        np.average(np.argwhere(copy >= 0), axis=0, weights=copy.ravel()) for copy in copies[:20]
    ]
    assert np.ptp(centres, axis=0).max() < 0.5


def test_clean_up_scales_with_the_photo_and_keeps_holes_and_large_pieces():
    small = np.zeros((480, 640), bool)
    small[100:102, 100:400] = True
    assert np.array_equal(cleaned(small), small)
    large = np.zeros((3468, 4264), bool)
    large[100:400, 100:400] = large[1000:1200, 1000:1200] = True
    large[200:300, 200:300] = False
    expected = large.copy()
    large[250:253, 400:900] = large[2000:2010, 2000:2010] = True  # a hair, and a speck
    assert np.array_equal(cleaned(large), expected)


def test_no_group_is_on_both_sides_of_an_episode():
    labels, groups, rows = np.repeat(np.arange(12), 6), np.arange(72) // 2, np.arange(72)
    for seed in range(20):
        episode = draw_episode(labels, groups, rows, rows, 5, np.random.default_rng(seed))
        assert episode.support.shape == (8, 5)
        assert (labels[episode.support] == labels[episode.query][:, None]).all()
        assert not set(groups[episode.support].ravel()) & set(groups[episode.query])


def test_with_one_shot_the_reliability_score_is_the_ratio_of_two_distances():
    support = np.array([[[0.0, 0]], [[4, 0]]])
    assert reliability_score(
        np.array([1.0, 0]), support, 0, 1, np.random.default_rng(0)
    ) == pytest.approx(1 / 3)
    assert reliability_score(np.array([3.0, 0]), support, 0, 1, np.random.default_rng(0)) == 1


def test_the_reliability_score_is_the_mean_over_both_hulls():
    # From 0, with one class on [1, 2] and the other on [4, 8]: E[a] E[1/b] = 1.5 ln(2) / 4.
    support = np.array([[[1.0], [2]], [[4], [8]]])
    assert reliability_score(np.zeros(1), support, 0, 1, np.random.default_rng(0)) == pytest.approx(
        1.5 * np.log(2) / 4, abs=0.01
    )


@pytest.mark.parametrize("architecture", SEARCHED)
def test_every_searched_autoencoder_survives_saving(architecture, tmp_path):
    model, masks = ShapeAutoencoder(architecture).eval(), torch.rand(2, 1, 128, 128)
    (tmp_path / "weights").write_bytes(model.to_bytes())
    assert model(masks).shape == masks.shape
    assert torch.equal(load_autoencoder(tmp_path / "weights")(masks), model(masks))


def test_the_shipped_autoencoder_rebuilds_shapes_that_it_never_saw():
    masks = np.stack(
        [mask_crop(shape_photo(shape, seed)[1]) for shape in ("bar", "ring") for seed in range(3)]
    )
    assert fidelity(load_autoencoder(SHIPPED_ENCODER), masks).dice > 0.9


def test_dice_and_ssim_on_cases_worked_out_by_hand():
    assert dice(np.array([1, 1, 0], bool), np.array([0, 1, 1], bool)) == 0.5
    flat = np.ones((16, 16))
    assert ssim(flat * 0.2, flat * 0.4) == pytest.approx((0.16 + 1e-4) / (0.2 + 1e-4))


def test_episodes_train_the_image_branch_and_leave_the_shape_branch_frozen():
    torch.manual_seed(0)
    image = torch.nn.Sequential(
        torch.nn.AdaptiveAvgPool2d(2), torch.nn.Flatten(), torch.nn.Linear(12, 8)
    )
    shapes = load_autoencoder(SHIPPED_ENCODER).encoder
    before = {name: tensor.clone() for name, tensor in shapes.state_dict().items()}
    network = ProtoNet(Encoder(Network("Tiny", "nobody/tiny", 8), image), shapes)
    crops = [crop(("bar", "ring")[n % 2], n) for n in range(12)]
    network.balance(crops, 0.5)
    spreads = network.embed(crops).var(axis=0)
    assert np.sqrt(spreads[8:].sum() / spreads[:8].sum()) == pytest.approx(0.5, rel=1e-3)

    task = Task(crops, np.arange(12) % 2, np.arange(12), np.arange(8), np.arange(8, 12), 2)
    first, *_, last = train_episodes(network, task, 5, 20, 0)
    assert last.training_loss < first.training_loss
    assert len(last.episode_accuracies) == 50
    assert all(torch.equal(tensor, before[name]) for name, tensor in shapes.state_dict().items())
