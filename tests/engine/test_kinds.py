import ast
from pathlib import Path

import pytest

from dashboard.kinds import KIND_VIEWS
from db.words import Kind
from engine.datasets.kinds import TRAITS
from engine.training.recipes import DEFAULT_RECIPE, RECIPES

ROOT = Path(__file__).parents[2]
HOMES = {
    "engine/datasets/kinds.py",
    "engine/training/recipes/__init__.py",
    "dashboard/kinds/__init__.py",
    "engine/operations/sample.py",  # it says which kind each sample is
}


def names_a_kind(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and node.attr in Kind.__members__:
            return True
        if isinstance(node, ast.Constant) and node.value in list(Kind):
            return True
    return False


@pytest.mark.parametrize("source", ["kind is Kind.RADIOGRAPH", "kind == 'equipment'"])
def test_a_branch_on_the_kind_is_noticed(source):
    assert names_a_kind(source)


def test_only_its_homes_name_a_kind():
    files = [file for top in ("engine", "dashboard") for file in (ROOT / top).rglob("*.py")]
    naming = [file for file in files if names_a_kind(file.read_text(encoding="utf-8"))]
    assert {file.relative_to(ROOT).as_posix() for file in naming} == HOMES


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_has_traits_a_view_and_the_default_recipe(kind):
    assert kind in TRAITS.keys() & KIND_VIEWS.keys()
    assert DEFAULT_RECIPE in RECIPES[kind]
