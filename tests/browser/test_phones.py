"""Connecting a phone. Every server here is told to listen on loopback alone."""

import base64
import json
import ssl
from urllib.parse import urlsplit

import cv2
import httpx
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from engine.api.people import People
from tests.browser.sharing import ServerWithoutWorker
from tests.serving import PATIENCE_MS
from tests.support import bring_in, wardlens, write_shapes

LOOPBACK = ("--host", "127.0.0.1")
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X)"


@pytest.fixture
def server(workspace):
    with ServerWithoutWorker(workspace, *LOOPBACK) as running:
        yield running


def listening(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    return sorted(each.laddr.ip for each in sockets if each.status == "LISTEN")


def trusting(workspace):
    """Trust the workspace's own authority, and nothing else."""
    (pem,) = (workspace.root / "phones").glob("*.pem")
    authority = pem.read_text().split("-----BEGIN")[2]
    return ssl.create_default_context(cadata=f"-----BEGIN{authority}")


def scan(picture):
    pixels = cv2.imdecode(np.frombuffer(picture.screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
    return cv2.QRCodeDetectorAruco().detectAndDecode(pixels)[0]


def test_an_administrator_connects_a_phone_and_signs_it_out(
    visitor, server, chromium, workspace, tmp_path
):
    bring_in(workspace, write_shapes(tmp_path, 1))
    page = visitor(device_scale_factor=2)
    page.goto("/")
    page.get_by_role("button", name="Connect a phone").click()
    expect(page.get_by_text("also listen at 127.0.0.1")).to_be_visible()
    assert listening(server) == ["127.0.0.1"]
    page.get_by_role("button", name="Show the QR code").click()
    expect(page.get_by_text("signs one phone in as Ward phone")).to_be_visible()
    link = scan(page.get_by_alt_text("The QR code that signs a phone in"))
    assert link.startswith("https://127.0.0.1:")
    assert listening(server) == ["127.0.0.1"] * 2

    with chromium.new_context(user_agent=IPHONE, ignore_https_errors=True) as browser:
        phone = browser.new_page()
        phone.goto(link, timeout=PATIENCE_MS)
        assert urlsplit(phone.url).path == "/inspect"
        assert browser.cookies()[0]["secure"]
        expect(page.get_by_text("The phone is connected, as Ward phone.")).to_be_visible()
        assert People(workspace).accounts().datasets.tolist() == [["kit"], ["kit"]]
        listed = page.locator('[class*="st-key-device-"]', has_text="iPhone")
        listed.get_by_role("button", name="Sign out").click()
        expect(page.get_by_text("Signed out a device of Ward phone.")).to_be_visible()
        assert browser.request.get(link.partition("/sign-in")[0] + "/inspect").status == 401

    page.get_by_role("button", name="Stop listening for phones").click()
    page.get_by_role("button", name="Yes, stop listening").click()
    expect(page.get_by_text("on this computer alone again")).to_be_visible()
    assert listening(server) == ["127.0.0.1"]


def test_serve_prints_a_code_that_works_once_over_https(workspace):
    People(workspace).add("Trolley", "inspector", open_datasets=True)
    options = (*LOOPBACK, "--phones", "--phone-account", "trolley")
    with ServerWithoutWorker(workspace, *options) as server:
        link = server.output.readline().split()[-1]
        url = link.partition("/sign-in")[0]
        assert listening(server) == ["127.0.0.1"] * 2
        with httpx.Client(base_url=url, verify=trusting(workspace), trust_env=False) as phone:
            assert phone.get("/certificate").status_code == 401
            assert phone.get(link).headers["location"] == "/inspect"
            authority = base64.b64encode(phone.get("/certificate").content).decode()
            (pem,) = (workspace.root / "phones").glob("*.pem")
            assert authority in pem.read_text().replace("\n", "")
            assert phone.get("/inspect", headers={"Origin": server.url}).status_code == 403
            (device,) = json.loads(wardlens(workspace.root, "devices", "list", "--json").stdout)
            assert (device["account"], device["paired"]) == ("Trolley", True)
            People(workspace).sign_out(device["key"])
            assert [phone.get(path).status_code for path in ("/inspect", link)] == [401, 401]
            assert phone.get(People(workspace).connect_phone("Trolley")).status_code == 303
    assert "serve --phones" in wardlens(workspace.root, "link", "--phone", "Trolley").stderr
