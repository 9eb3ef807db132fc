"""A page writes only through `widgets/writes.py`. This reads the source, so it misses no branch.

A function writes if it opens a write transaction, or calls a function that writes. A page may hand
such a function to `writes`. Streamlit must never run one by itself: as part of drawing a page, or
as a widget's callback.
"""

import ast
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ("dashboard.views", "dashboard.widgets")
MECHANISM = "dashboard.widgets.writes"
DEFERRED = (ast.FunctionDef, ast.Lambda)
# What any viewer may write changes nobody's work: a cache, or a line in the audit log.
HARMLESS = "UserRole.VIEWER"


def read_sources():
    files = (path for top in ("engine", "dashboard") for path in (ROOT / top).rglob("*.py"))
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): (
            path.read_text(encoding="utf-8")
        )
        for path in files
    }


@cache
def calls_of(node):
    """Those that are made when it runs, and not those of the functions that it defines."""
    children = list(ast.iter_child_nodes(node))
    within = [call for c in children if not isinstance(c, DEFERRED) for call in calls_of(c)]
    return [child for child in children if isinstance(child, ast.Call)] + within


@cache
def opens_a_write(call):
    return ast.unparse(call.func).endswith("db.write") and HARMLESS not in ast.unparse(call)


class Module:
    def __init__(self, name, source):
        self.name, self.tree = name, ast.parse(source)
        nodes = list(ast.walk(self.tree))
        self.functions = [
            node
            for node in nodes
            if isinstance(node, ast.FunctionDef)
            and "writes.callback" not in map(ast.unparse, node.decorator_list)
        ]
        self.imports = {
            alias.asname or alias.name: f"{node.module}.{alias.name}"
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        self.classes = [name, *(full for short, full in self.imports.items() if short.istitle())]

    def meanings(self, node):
        """What a name may stand for. A method may be of any class in sight."""
        if isinstance(node, ast.Name):
            return {self.imports.get(node.id, f"{self.name}.{node.id}")}
        if not isinstance(node, ast.Attribute):
            return set()
        if isinstance(node.value, ast.Name) and node.value.id in self.imports:
            return {f"{self.imports[node.value.id]}.{node.attr}"}
        return {f"{each}.{node.attr}" for each in self.classes}

    def names(self, function):
        owners = (c.name for c in self.tree.body if function in getattr(c, "body", ()))
        return {f"{self.name}.{function.name}"} | {
            f"{self.name}.{owner}.{function.name}" for owner in owners
        }

    def writes(self, node, writers):
        if isinstance(node, DEFERRED):
            return any(
                self.writes(call.func, writers) or opens_a_write(call) for call in calls_of(node)
            )
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "partial":
            return self.writes(node.args[0], writers)
        return bool(self.meanings(node) & writers)


def stray_writes(sources):
    modules = [Module(name, source) for name, source in sources.items() if name != MECHANISM]
    writers, before = set(), None
    while writers != before:
        before = writers
        writers = before | {
            name
            for module in modules
            for function in module.functions
            if module.writes(function, before)
            for name in module.names(function)
        }
    for module in (each for each in modules if each.name.startswith(PAGES)):
        for function in module.functions:
            is_drawn = function.name.startswith("show") or function.decorator_list
            if is_drawn and module.writes(function, writers):
                yield f"{module.name}.{function.name}"
        for node in ast.walk(module.tree):
            is_callback = isinstance(node, ast.keyword) and str(node.arg).startswith("on_")
            if is_callback and module.writes(node.value, writers):
                yield f"{module.name}, line {node.lineno}"


@pytest.fixture(scope="module")
def sources():
    return read_sources()


def test_no_page_writes_but_through_the_one_mechanism(sources):
    assert list(stray_writes(sources)) == []


def test_a_stray_write_is_found(sources):
    head = (
        "from engine.datasets.curation import classes\n"
        "from engine.datasets.curation.bulk import Selection\n"
        "def _add(): classes.add_class()\n"
    )
    pages = {
        "direct": "def show():\n    if st.button('Add'): classes.add_class()",
        "helper": "def show():\n    if st.button('Add'): _add()",
        "method": "def show():\n    if st.button('Delete'): Selection().delete()",
        "callback": "def show(): st.button('Add', on_click=_add)",
        "dialog": "@st.dialog('Add')\ndef _ask(): _add()",
        "proper": "def show(): writes.button(visit, 'Add', lambda: _add(), shown=1)",
    }
    engine = {name: text for name, text in sources.items() if name.startswith("engine.datasets")}
    found = stray_writes(engine | {f"dashboard.views.{n}": head + s for n, s in pages.items()})
    assert {each.split(".")[2].split(",")[0] for each in found} == set(pages) - {"proper"}
