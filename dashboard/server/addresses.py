"""Where the server listens, and the addresses that lead to it."""

import ipaddress
import re
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from db.errors import UserError

if TYPE_CHECKING:
    from starlette.requests import HTTPConnection

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8501
DEFAULT_PHONE_PORT = 8443
SIGN_OUT_PATH, CERTIFICATE_PATH = "/sign-out", "/certificate"
INSPECT_PATH = "/inspect"  # with what lies below it, all that an inspector may reach
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Protection:
    """What keeps the traffic from others on the network."""

    certificate: Path | None = None
    key: Path | None = None
    behind_proxy: bool = False
    in_container: bool = False  # whose port the host publishes on its loopback only


class Site:
    """Where the server listens. It takes the port at once, so a clash is reported early."""

    def __init__(self, host: str, port: int, url: str | None, protection: Protection) -> None:
        self.protection = protection
        self.is_encrypted = protection.certificate is not None or protection.behind_proxy
        _check(url, protection)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            found = socket.getaddrinfo(host or "0.0.0.0", port, family, socket.SOCK_STREAM)
            bound = ipaddress.ip_address(found[0][4][0])
            if not (bound.is_loopback or self.is_encrypted or protection.in_container):
                raise UserError(
                    f"Others on the network could read passwords and images at {host}: give "
                    "--phones, or --certificate and --key, or --behind-proxy with its --url."
                )
            self.socket = socket.create_server((str(bound), port), family=family)
        except OSError as error:
            raise UserError(
                f"Wardlens cannot listen on {host}, port {port}: if it is running there already, "
                "`wardlens link` signs you in, and otherwise choose another --port or --host."
            ) from error
        self.port: int = self.socket.getsockname()[1]
        if bound.is_unspecified:
            host = socket.gethostname() if protection.certificate else "localhost"
        self._scheme = "https" if self.is_encrypted else "http"
        written = f"[{host}]" if ":" in host else host
        self.url = url.rstrip("/") if url else f"{self._scheme}://{written}:{self.port}"
        self._names = {*LOOPBACK_NAMES, urlsplit(self.url).hostname}

    def is_own(self, request: "HTTPConnection") -> bool:
        """Check that Host and Origin are ours, against DNS rebinding and other sites' scripts."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        came_encrypted = request.headers.get("x-forwarded-proto") in ("https", "wss")
        if self.protection.behind_proxy and not came_encrypted:
            return False
        # A container without TLS answers to no network address, should its port be published.
        reached_at = (request.scope.get("server") or [None])[0] if self.is_encrypted else None
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        known = name is not None and name in {*self._names, reached_at}
        return known and (origin is None or origin.lower() == f"{self._scheme}://{host}")


def _check(url: str | None, protection: Protection) -> None:
    encrypted = protection.certificate or protection.behind_proxy
    if (url or protection.behind_proxy) and not (encrypted and _is_https_site(url or "")):
        raise UserError(
            "--url is the https address that people type, without a path. --behind-proxy needs it, "
            "and otherwise it needs --certificate."
        )
    if protection.key and not protection.certificate:
        raise UserError("A key needs its --certificate.")
    if protection.certificate:
        try:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(protection.certificate, protection.key, password="")
        except OSError as error:
            raise UserError(
                "The certificate and its key cannot be used: both must be PEM files that belong "
                "together, and the key must have no password."
            ) from error


def _is_https_site(url: str) -> bool:
    return re.fullmatch(r"https://[^/?#@\s]+/?", url) is not None
