"""Tiny equipment datasets, and properties that draw them."""

import uuid

from hypothesis import HealthCheck, settings

from tests.support import bring_in, noise, save

# Each example makes datasets of its own, so they can share a workspace.
in_one_workspace = settings(suppress_health_check=list(HealthCheck))


def unique():
    return uuid.uuid4().hex


def one_of_each(workspace, folder, *labels, name="kit"):
    """A photo of each class. In a new workspace, classes, images and objects count from 1."""
    photos = [
        save(noise(number, (8, 6)), folder / f"{number}.png") for number in range(len(labels))
    ]
    for photo, label in zip(photos, labels, strict=True):
        dataset, _ = bring_in(workspace, photo, label=label, name=name)
    return dataset
