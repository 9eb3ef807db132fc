from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from db.words import Layout, Origin, Role
from engine.analysis.results.predictions import load_methods
from engine.datasets.curation.snapshots import Example
from engine.training.schemes import deal
from engine.training.settings import FilmSettings, Scheme
from tests.films import fair, ward
from tests.support import bring_in, train_here

FILM = Example(
    *(0, 0, 0, Origin.IMPORTED, None, None, None, Layout.FILM, Role.TEACH, 0),
    *(None, None, None, None, "", ""),
)


def imported(rows):
    """Examples of (pixels, (label, patient, source)), with ids in the order that they come."""
    labels, patients = ([about[column] for _, about in rows] for column in (0, 1))
    return [
        replace(
            FILM,
            object_id=place,
            class_id=labels.index(label),
            group_id=patients.index(patient),
            source=source,
            picture_digest=f"{pixels:064x}",
        )
        for place, (pixels, (label, patient, source)) in enumerate(rows)
    ]


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    films=st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(0, 20), st.sampled_from("XYZ")),
        min_size=2,
        max_size=40,
    ),
    scheme=st.sampled_from(Scheme),
    folds=st.integers(2, 10),
    seed=st.integers(0, 99),
    data=st.data(),
)
def test_folds_never_split_a_group_and_ignore_the_order_of_import(films, scheme, folds, seed, data):
    def dealt(rows):
        plan = deal(imported(rows), FilmSettings(split=scheme, folds=folds), seed, {})
        return {pixels: plan[place] for place, (pixels, _) in enumerate(rows)}

    rows = list(enumerate(films))
    plan = dealt(rows)
    assert dealt(data.draw(st.permutations(rows))) == plan
    places = {(patient, plan[pixels]) for pixels, (_, patient, _) in rows}
    assert len(places) == len(dict(places))


def answers(workspace, run):
    """Every method's scores, with classes in the order of their names."""
    by_name = np.argsort(run.classes)
    return {
        (method, row.example.picture_digest, row.fold, row.verdict, place): score
        for method, rows in load_methods(workspace, run).items()
        for row in rows
        for place, score in enumerate(np.array(row.scores)[by_name])
    }


@pytest.mark.parametrize("chosen", [{"folds": 2, "balance_sources": True}, {"split": "holdout"}])
def test_a_sheet_with_its_rows_reversed_gives_the_same_answers(
    workspace, tmp_path, shrinker, chosen
):
    first = ward(workspace, tmp_path / "in", fair(6, 12)[:-5])
    header, *rows = (tmp_path / "in/films.csv").read_text().splitlines()
    (sheet := tmp_path / "in/reversed.csv").write_text("\n".join([header, *rows[::-1]]))
    second, _ = bring_in(workspace, sheet, kind="radiograph")
    one, other = (
        answers(workspace, train_here(workspace, each, positive="covid", settings=chosen))
        for each in (first, second)
    )
    assert one == pytest.approx(other, abs=1e-3)
