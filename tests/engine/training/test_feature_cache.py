import hashlib
from contextlib import closing

import numpy as np
import pytest
from alembic import command
from sqlalchemy import func, insert, select

from db.database import sqlite_at
from db.migrations import alembic_config
from db.tables import Feature
from engine.basics.progress import silent
from engine.datasets.curation.snapshots import current_examples
from engine.ml.masks.feature_specs import FILM, FILM_IN_FLOAT, LENGTH
from engine.training import search_cache
from engine.training.feature_cache import FeatureCache, key_of
from engine.training.features import FeatureStore, forget_stale_features
from tests.films import cohort, ward


@pytest.fixture
def regions(workspace, tmp_path):
    dataset = ward(workspace, tmp_path / "films", cohort(3, "clear"))
    with workspace.db.read() as session:
        return [example.region for example in current_examples(session, dataset.id)[0]]


@pytest.mark.both_databases
def test_only_a_networks_features_are_halved(workspace, regions):
    cache, thirds = FeatureCache(workspace, "any"), np.array([[1000 / 3], [2000 / 3]], np.float32)
    for spec in (FILM, LENGTH):
        cache.write(regions[1:], thirds, spec)
    asked = [regions[2], regions[0], regions[1], regions[2]]
    vectors, found = cache.read(asked, FILM)
    assert found.tolist() == [True, False, True, True]
    assert vectors.ravel().tolist() == [666.5, 0, 333.25, 666.5]
    assert (cache.read(regions[1:], LENGTH).vectors == thirds).all()


def test_fresh_and_cached_features_are_the_same(workspace, regions, shrinker, monkeypatch):
    store = FeatureStore(workspace)
    monkeypatch.setattr(
        "tests.films.Shrinker.embed", lambda _, v, *how: np.full((len(v), 4224), 0.1)
    )
    fresh, cached = (store.of([*regions, regions[0]], silent) for _ in range(2))
    assert (len(fresh.extracted), len(cached.extracted)) == (3, 0)
    assert fresh.vectors.shape == (4, 384)
    assert (fresh.vectors == cached.vectors).all()


@pytest.mark.both_databases
def test_what_a_replaced_network_cached_is_deleted(workspace, regions, shrinker):
    picture = regions[0].picture_digest
    photos = picture, search_cache.MadeScene(picture, "of a scene")
    for photo in photos:
        search_cache.cached(workspace, photo, "masks", lambda: b"[]")
    FeatureStore(workspace).of(regions, silent)
    FeatureCache(workspace, "replaced").write(regions, np.ones((3, 2)), FILM)
    forget_stale_features(workspace)
    with workspace.db.read() as session:
        assert session.scalar(select(func.count(Feature.key))) == 2 + 2 * 3
    assert not FeatureCache(workspace, "replaced").read(regions, FILM).found.any()


def test_features_in_single_precision_are_converted(tmp_path):
    maker, vector = "timm/vit_small_patch14_dinov2.lvd142m at 224 px, crops 1", np.arange(384) / 7
    parts, config = (maker, "film", "digest", None), alembic_config()
    old = {
        hashlib.sha256(repr(parts).encode()).hexdigest(): vector.astype("<f4").tobytes(),
        "a length": np.float32(120).tobytes(),
    }
    with closing(sqlite_at(tmp_path / "old.sqlite")) as db, db.engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        rows = [{"key": key, "picture_digest": "digest", "vector": old[key]} for key in old]
        connection.execute(insert(Feature), rows)
        command.upgrade(config, "head")
        kept = connection.execute(select(Feature.key, Feature.vector)).all()
    assert kept == [(key_of(maker, parts), vector.astype("<f2").tobytes())]


def test_a_released_workspaces_float_features_never_stand_in_for_int8_ones():
    assert FILM_IN_FLOAT.key == "film"  # as format 0001 cached them
    assert FILM.key != FILM_IN_FLOAT.key
