import json

import httpx
import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.serving import Server
from tests.support import bring_in, eventually, images_of, noise, save, wardlens

PATHS = [
    *("/editor/code/main.js", "/editor/queue", "/editor/images", "/editor/save"),
    *("/editor/attend", "/editor/outline", "/editor/history"),
    *("/", "/gallery", "/index.html", "/favicon.png", "/static/js/index.js", "/media/any.csv"),
    *("/_stcore/health", "/_stcore/host-config", "/_stcore/metrics", "/_stcore/upload_file/a/b"),
    *("/component/a/b", "/app/static/a", "/sign-in", "/sign-in?token=guess", "/sign-in/../gallery"),
]


def open_socket(server, **headers):
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    with connect(
        address, additional_headers=headers, subprotocols=["streamlit"], proxy=None
    ) as socket:
        return socket.response.status_code


def test_without_the_cookie_every_route_refuses(server, workspace, tmp_path):
    dataset, _ = bring_in(workspace, save(noise(0), tmp_path / "1.png"))
    picture = f"/pictures/{images_of(workspace, dataset)[0].picture_digest}/thumbnail"
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        for method in ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"):
            assert {client.request(method, path).status_code for path in [*PATHS, picture]} == {401}
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(server)

        cookie = client.get(server.link).headers["set-cookie"]
        assert "HttpOnly" in cookie
        assert client.get(picture).headers["content-type"] == "image/jpeg"
        assert client.get(picture + "?box=0,0,999,999").status_code == 404
        assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
        assert open_socket(server, Cookie=cookie.split(";")[0]) == 101

        # Only the headers are foreign: every request goes to our own server.
        assert client.get("/", headers={"Host": "other.example"}).status_code == 403
        assert client.get("/", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(server, Cookie=cookie.split(";")[0], Origin="http://127.0.0.1:1")


def test_a_link_works_once_and_the_command_makes_another(server, workspace):
    assert [httpx.get(server.link, trust_env=False).status_code for _ in range(2)] == [303, 401]
    link = json.loads(wardlens(workspace.root, "link", "--json").stdout)["link"]
    assert httpx.get(link, trust_env=False).status_code == 303


@pytest.fixture
def with_worker(workspace):
    with Server(workspace) as running:
        yield running


def test_the_server_listens_on_loopback_only_and_stops_its_worker(with_worker, workspace):
    server = with_worker
    process = psutil.Process(server.process.pid)
    children = eventually(process.children)
    listening = [
        c.laddr.ip
        for p in [process, *children]
        for c in p.net_connections()
        if c.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    assert "cannot listen" in wardlens(workspace.root, "serve", "--port", server.port).stderr
    server.process.terminate()
    assert server.process.wait(60) == 0
    assert not any(child.is_running() for child in children)
