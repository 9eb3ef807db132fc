"""The real `wardlens serve`, and people who use it without a browser."""

import re
import subprocess
import time
import uuid
from urllib.parse import urlsplit

import httpx

from db.words import UserRole
from engine.platform.people.accounts import add_account
from tests.support import WARDLENS

PASSWORD = "correct horse battery"
PATIENCE_MS = 60_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class Server:
    program = (WARDLENS,)

    def __init__(self, workspace, *options):
        self.workspace, self.options, self.port = workspace, options, 0

    def start(self):
        arguments = ["--workspace", self.workspace.root, "serve", "--no-browser"]
        arguments += ["--port", self.port, *self.options]
        self.process, self.output = self.launch([str(each) for each in arguments])
        self.link = next(
            found[0] for line in self.output if (found := re.search(r"https?://\S+", line))
        )
        self.port = urlsplit(self.link).port
        self.url = self.link.partition("/sign-in")[0]

    def launch(self, arguments):
        process = subprocess.Popen([*self.program, *arguments], stdout=subprocess.PIPE, text=True)
        return process, process.stdout

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


def signed_in(server, name, role="annotator"):
    add_account(server.workspace, name, UserRole(role), PASSWORD, server.workspace.owner_id)
    client = httpx.Client(base_url=server.url, trust_env=False, timeout=90)
    assert client.post("/sign-in", data={"name": name, "password": PASSWORD}).status_code == 303
    return client


def labelling(image, object_key, label):
    change = {"key": object_key, "label": label}
    return {
        "key": uuid.uuid4().hex,
        "tab": "tab",
        "image": image,
        "seen": 10**9,
        "verb": "label",
        "changes": [change],
    }


def keep_labelling(client, image, until, *, patient):
    """Labels one image over and over, as the editor would. Returns what was acknowledged.

    One who is `patient` sends an action again until the server is back.
    """

    def ask(route, **body):
        while True:
            try:
                return client.post(f"/editor/{route}", json=body).raise_for_status().json()
            except httpx.TransportError:
                if not patient:
                    raise
                time.sleep(0.1)

    (state,), acknowledged = ask("images", dataset=1, images=[image])["images"], []
    while not until.wait(0.2):
        action = labelling(image, state["objects"][0]["key"], f"class {len(acknowledged) % 2}")
        (receipt,) = ask("save", actions=[action])
        assert receipt["refusal"] is None
        acknowledged.append(action)
    return acknowledged
