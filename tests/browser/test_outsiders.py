"""Every route and page of the app, as someone who is no member, and as an inspector.

Two datasets are limited, and every name in them has the word "zebra". Two like them are open.
"""

import re
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
from sqlalchemy import select
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus

from dashboard.server.addresses import INSPECT_PATH
from dashboard.server.app import own_routes
from dashboard.server.gate import Gate, cookie_name
from dashboard.widgets.navigation import PAGES
from db import tables as t
from db.errors import UserError
from engine.api.people import People
from engine.datasets.intake.sources.files import InputFile
from engine.inference.recognition.checklists import ChecklistItem, find_checklist, save_checklist
from engine.platform.people import access
from engine.platform.people.accounts import find_account
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from tests import readers
from tests.browser.sharing import served
from tests.browser.tab import tab_of
from tests.films import cohort, ward
from tests.inspecting import OWNER, Inspector
from tests.serving import labelling
from tests.support import bring_in, encoded, images_of, noise, state_of, train_here, write_shapes
from tests.uploading import uploaded

SECRET, OPEN = "zebra", "plain"
NOBODYS = 9999  # an id that nothing has
FAULT = b"a fault of its own"


def fill_department(workspace, folder, word, seed):
    """Make films and a kit, with runs, a waiting job, a reading, a checklist and an inspection."""
    rows = cohort(6, f"{word} sign", shows="covid", source=word) + cohort(6, "clear", source=word)
    films = ward(workspace, folder / word, rows, seed, name=f"{word} films")
    coco = write_shapes(folder / f"{word} kit", 5, seed)
    coco.write_text(coco.read_text().replace('"name": "bar"', f'"name": "{word} bar"'))
    kit, _ = bring_in(workspace, coco, name=f"{word} kit")
    runs = [train_here(workspace, films, positive=f"{word} sign"), train_here(workspace, kit)]
    start_run(workspace, films, RunRequest(positive=f"{word} sign", seed=5), OWNER)
    save_checklist(workspace, kit, f"{word} list", [ChecklistItem(name=f"{word} bar")], OWNER)
    checklist = find_checklist(workspace, kit, f"{word} list")
    inspector = Inspector(workspace, checklist, runs[1], place=f"{word} bay")
    image = state_of(workspace, kit, images_of(workspace, kit)[0].id)
    return SimpleNamespace(
        runs=runs,
        films=films,
        kit=kit,
        ids={
            "dataset": kit.id,
            "run": runs[1].id,
            "image": image.id,
            "id": runs[1].class_ids[0],
            "checklist": checklist.id,
            "reading": 0,
            "turn": 0,
        },
        keys={
            "digest": image.picture,
            "key": image.objects[0].key,
            "inspection": inspector.key,
            "photo": inspector.photograph(),
        },
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    made = {}

    def fill(workspace, folder):
        made[OPEN] = fill_department(workspace, folder, OPEN, 0)
        made[SECRET] = secret = fill_department(workspace, folder, SECRET, 500)
        people = People(workspace)
        for name in ("member", "reader", "outsider"):
            people.add(name, open_datasets=True)
        for name in ("own inspector", "other inspector"):
            people.add(name, "inspector", open_datasets=True)
        for dataset in (secret.films, secret.kit):
            people.limit(dataset.name, ["member", "reader", "own inspector"])
        film = InputFile(f"{SECRET}.dcm", lambda: b"pixels")
        secret.keys["upload"] = uploaded(workspace, [film], id_of(workspace, "member"))[0].key
        people.add("viewer", "viewer", open_datasets=True)
        secret.ids["reading"] = readers.start(workspace, secret.films, "reader")
        with workspace.db.read() as session:
            secret.ids["turn"] = session.scalars(select(t.Reading.id)).first()

    with served(tmp_path_factory.mktemp("outsiders"), fill) as running:
        running.open, running.secret = made[OPEN], made[SECRET]
        yield running
        log = running.workspace.root / "logs/wardlens.log"
        assert SECRET not in (log.read_text() if log.exists() else "")


def id_of(workspace, name):
    with workspace.db.read() as session:
        return find_account(session, name).id


def cookies_of(workspace, name):
    link = access.new_link_secret(workspace, id_of(workspace, name))
    return {cookie_name(workspace): access.redeem_link(workspace, link)}


def client_of(server, name):
    cookies = cookies_of(server.workspace, name)
    return httpx.Client(base_url=server.url, cookies=cookies, trust_env=False, timeout=180)


def contents(workspace):
    with workspace.db.read() as session:
        return {
            name: sorted(map(repr, session.execute(select(table))))
            for name, table in t.Base.metadata.tables.items()
            if name not in ("tokens", "events")
        }


class Doorbell:
    """In the place of the inference process, which sees every dataset. It tells who reached it."""

    def __getattr__(self, name):
        def ring(*_, **__):
            raise UserError(f"The assistant was asked to {name}, for {SECRET}.")

        return ring


ROUTES = own_routes(Doorbell())


@contextmanager
def caller(server, name):
    """Call the routes behind the real gate, in this process."""
    gate = Middleware(Gate, workspace=server.workspace, phones=SimpleNamespace(url=None))
    app = Starlette(routes=ROUTES, middleware=[gate])

    async def through_site(scope, receive, send):
        await app(scope | {"site": SimpleNamespace(is_own=lambda _: True)}, receive, send)

    with TestClient(through_site, cookies=cookies_of(server.workspace, name)) as client:
        yield client


def request_for(route, ids, keys):
    """Name a dataset's things in every way that a route takes. Teach it the fields of a new one."""
    query = ids | keys | {"picture": keys["digest"], "size": "thumbnail", "name": "main"}
    query |= {"form": "coco", "queue": "all", "x": 1, "y": 1}
    step = {"verb": "count", "line": 1, "by_hand": 1, "inspection": keys["inspection"]}
    label = labelling(ids["image"], keys["key"], "relabelled") | {"key": "once"}
    body = query | {
        "images": [ids["image"]],
        "pictures": [keys["digest"]],
        "box": [0, 0, 4, 4],
        "boxes": [[0, 0, 4, 4]],
        "answer": {},
        "actions": [step if route.path.startswith(INSPECT_PATH) else label],
    }
    if route.path.startswith(f"{INSPECT_PATH}/checklist/"):
        query["dataset"] = "no kit" if ids["dataset"] == NOBODYS else f"{SECRET} kit"
        seen = {"id": ids["checklist"], "dataset_id": ids["dataset"], "name": "list"}
        seen |= {"items": [{"name": "tape"}], "version": 1, "places": [], "every_days": 0}
        body |= seen | {"dataset": f"{OPEN} kit", "seen": seen}
    if route.path.startswith("/uploads/"):
        query["start"] = 0
        body |= {"purpose": "import", "shown": [keys["upload"]], "start": 0, "length": 1}
    if route.path == "/uploads/begin":
        body |= {"upload": "f" * 32, "files": [{"name": "new.dcm", "size": 6}]}
    if route.path.endswith("/teach/start"):
        body["name"] = f"{OPEN} kit"
    if route.path.startswith(f"{INSPECT_PATH}/photos/"):
        query["key"] = keys["photo"]
    request = {"url": route.path_format.format(**query), "params": query}
    if "POST" not in route.methods:
        return request | {"method": "GET"}
    if route.path.endswith("/photo"):
        query["photo"] = "another"
        return request | {"method": "POST", "content": encoded(noise(77))}
    if route.path.endswith("/read"):
        return request | {"method": "POST", "content": b"Zebra Bar"}
    return request | {"method": "POST", "json": body}


def answers(server, name, *, real=True, routes=ROUTES):
    ids, keys = server.secret.ids, server.secret.keys
    if not real:
        ids, keys = dict.fromkeys(ids, NOBODYS), dict.fromkeys(keys, "0" * 64)
    with caller(server, name) as client:
        sent = {route.path: client.request(**request_for(route, ids, keys)) for route in routes}
    echo = f'"image":{ids["image"]},'.encode()  # the editor's receipt repeats what was sent
    return {path: (got.status_code, got.content.replace(echo, b"")) for path, got in sent.items()}


@pytest.mark.parametrize("name", ["outsider", "other inspector"])
def test_every_route_answers_a_non_member_as_if_the_dataset_did_not_exist(server, name):
    before = contents(server.workspace)
    hidden, absent = answers(server, name), answers(server, name, real=False)
    assert hidden == absent
    assert [path for path, (_, body) in hidden.items() if SECRET.encode() in body] == []
    assert {status for status, _ in hidden.values()} <= {200, 403, 404, 409}, hidden
    assert contents(server.workspace) == before


def test_the_same_requests_reach_the_dataset_for_its_members(server):
    """Otherwise the walk above would prove nothing of a route."""
    outsider = answers(server, "outsider")
    member, reader = answers(server, "member"), answers(server, "reader")
    alike = {
        path
        for path, answer in outsider.items()
        if answer == member[path] == reader[path] and answer[0] != 403
    }
    name_nothing = {INSPECT_PATH, f"{INSPECT_PATH}/teach/start", "/uploads/begin"}
    assert {path for path in alike if not path.endswith(".js")} <= name_nothing


def test_a_viewer_can_put_nothing_on_the_disk(server):
    routes = [r for r in ROUTES if r.path.startswith("/uploads/") and "POST" in r.methods]
    assert {status for status, _ in answers(server, "viewer", routes=routes).values()} == {403}


def test_an_inspector_reaches_the_inspection_and_nothing_else(server):
    before = contents(server.workspace)
    for path, (status, _) in answers(server, "own inspector").items():
        assert status == 403 or f"{path}/".startswith(f"{INSPECT_PATH}/"), path
    changed = {name for name, rows in contents(server.workspace).items() if rows != before[name]}
    assert {name for name in changed if not name.startswith("inspection")} <= {"pictures"}

    with client_of(server, "own inspector") as client:
        for page in PAGES:
            opened = client.get(f"/{page}", headers={"Accept": "text/html"})
            assert opened.headers["location"] == INSPECT_PATH
        for path in ("/media/any.csv", "/_stcore/upload_file/a/b", "/_stcore/metrics"):
            assert client.get(path).status_code == 403
        for path in ("/_stcore/stream", f"{INSPECT_PATH}/_stcore/stream"):
            with pytest.raises(InvalidStatus), tab_of(client, path):
                pass
        assert client.get(INSPECT_PATH).status_code == 200
        client.post("/sign-out")
        assert client.get(INSPECT_PATH).status_code == 401


def traces(server):
    """Match any name, picture or key of the limited datasets."""
    images = [*images_of(server.workspace, server.secret.films)]
    images += images_of(server.workspace, server.secret.kit)
    marks = [SECRET, *(each.picture_digest for each in images), server.secret.keys["photo"]]
    return re.compile("|".join(marks).encode(), re.IGNORECASE)


@pytest.mark.parametrize("page", PAGES)
def test_no_view_or_download_of_a_page_shows_a_non_member_the_dataset(server, page):
    trace, secret = traces(server), server.secret
    with client_of(server, "outsider") as client, tab_of(client) as tab:
        for own, hidden in zip(server.open.runs, secret.runs, strict=True):
            fetched = set()
            for screen in tab.views(page, {"dataset": own.dataset.id}):
                assert FAULT not in screen.sent, screen.query
                # A model's file would load the networks.
                buttons = [b for b in screen.all("download_button") if "model" not in b.label]
                files = [tab.download(b) for b in buttons if b.label not in fetched]
                fetched |= {button.label for button in buttons}
                assert not trace.search(b"".join([screen.sent, *files])), screen.query
                view = {k: v for k, v in screen.query.items() if k in ("view", "part")}
                inside = view | secret.ids | secret.keys | {"run": hidden.id, "runs": hidden.id}
                for dataset in (hidden.dataset.id, own.dataset.id):
                    sent = tab.open(page, inside | {"dataset": dataset}).sent
                    shown = [m for m in trace.findall(sent) if m.decode() not in inside.values()]
                    assert (shown, FAULT in sent) == ([], False), (view, dataset)


def test_the_same_pages_show_the_dataset_to_a_member(server):
    trace = traces(server)
    with client_of(server, "member") as client, tab_of(client) as tab:
        query = {"dataset": server.secret.kit.id}
        blind = {page for page in PAGES if not trace.search(tab.open(page, query).sent)}
    assert blind == {"settings"}
