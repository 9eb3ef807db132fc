"""The way in for phones: HTTPS on one address of the local network, once it is switched on."""

import asyncio
import socket
import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass
from ipaddress import ip_address

import psutil
from starlette.types import ASGIApp

from dashboard.server.addresses import Protection, Site
from dashboard.server.certificates import Certificate, certificate_for
from dashboard.server.listener import SecondListener
from db.errors import UserError
from db.store import write_whole
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.platform.people.devices import remember_phone_address
from engine.platform.people.events import note

FOLDER = "phones"  # of the workspace. It is in no backup, as it belongs to this computer
CLOSING_SECONDS = 5
# How the names of containers', virtual machines' and tunnels' interfaces start.
VIRTUAL = (
    "docker",
    "br-",
    "veth",
    "virbr",
    "vmnet",
    "vmware",
    "vbox",
    "bridge",
    "tun",
    "utun",
    "wg",
)
NO_NETWORK = (
    "This computer is on no local network: connect it to the phones' Wi-Fi, or name its address "
    "with `wardlens serve --phones --host ADDRESS`."
)
IN_CONTAINER = "In a container, phones need `wardlens serve` with a certificate or a proxy."


@dataclass
class _Entrance:
    site: Site
    certificate: Certificate
    listener: SecondListener | None = None
    serving: Future[None] | None = None


class Phones:
    """Opens and closes the way in. A server that has HTTPS of its own needs no other.

    `host` is the only address to use. Without one, it may be any on a private network.
    """

    def __init__(self, workspace: Workspace, site: Site, host: str | None, port: int) -> None:
        self._workspace, self._site, self._host, self._port = workspace, site, host, port
        self._last_choice = workspace.root / FOLDER / "address"
        self._entrance: _Entrance | None = None
        self._running: tuple[ASGIApp, asyncio.AbstractEventLoop] | None = None
        self._changing = threading.Lock()
        remember_phone_address(workspace, self.url)

    @property
    def url(self) -> str | None:
        """The address at which phones reach Wardlens, if they can."""
        if self._site.is_encrypted:
            return self._site.url
        return entrance.site.url if (entrance := self._entrance) else None

    @property
    def certificate(self) -> Certificate | None:
        """The certificate that Wardlens made, while it is in use."""
        return entrance.certificate if (entrance := self._entrance) else None

    def addresses(self) -> list[str]:
        """List the addresses at which the way in could be opened, the likeliest first."""
        if self._site.protection.in_container:
            raise UserError(IN_CONTAINER)
        if self._host and not ip_address(named := _resolved(self._host)).is_unspecified:
            return [named]
        if not (found := private_addresses()):
            raise UserError(NO_NETWORK)
        return found

    def open(self, address: str | None = None) -> None:
        """Let phones in until the server stops."""
        with self._changing:
            if self.url:
                return
            offered = self.addresses()
            if (address := address or offered[0]) not in offered:
                raise UserError(f"This computer no longer has the address {address}.")
            certificate = certificate_for(ip_address(address), self._workspace.root / FOLDER)
            try:
                site = Site(address, self._port, None, Protection(certificate.path))
            except UserError as error:
                raise UserError(
                    f"Wardlens cannot listen for phones on {address}, port {self._port}: start it "
                    "with another --phone-port."
                ) from error
            self._entrance = _Entrance(site, certificate)
            self._listen()
            remember_phone_address(self._workspace, site.url)

    def switch_on(self, acting: Workspace, address: str, by: int) -> None:
        """Let phones in for an administrator, also after each restart."""
        acting.db.require(UserRole.ADMINISTRATOR)
        self.open(address)
        write_whole(self._last_choice, address.encode())
        _log(acting, by, f"Let phones connect at {self.url}")

    def switch_off(self, acting: Workspace, by: int) -> None:
        """Stop listening. Phones stay signed in, for when it is switched on again."""
        _log(acting, by, "Stopped letting phones connect")
        self._last_choice.unlink(missing_ok=True)
        self.close()

    def resume(self) -> None:
        """Open the way in if it was left switched on, but never at another address."""
        if self._last_choice.exists() and (
            address := self._last_choice.read_text(errors="replace")
        ):
            self.open(address)

    def serve(self, app: ASGIApp) -> None:
        """Serve the app, in the running event loop, whenever the way in is open."""
        self._running = app, asyncio.get_running_loop()
        self._listen()

    def _listen(self) -> None:
        if self._running and (entrance := self._entrance):
            app, loop = self._running
            entrance.listener = SecondListener(app, entrance.site)
            serving = entrance.listener.serve([entrance.site.socket])
            entrance.serving = asyncio.run_coroutine_threadsafe(serving, loop)

    def close(self) -> None:
        """Stop listening, and wait for that. Call it from outside the event loop."""
        with self._changing:
            entrance, self._entrance = self._entrance, None
            if entrance is None:
                return
            if entrance.listener and entrance.serving:
                entrance.listener.should_exit = True
                wait([entrance.serving], CLOSING_SECONDS)
            entrance.site.socket.close()
            remember_phone_address(self._workspace, None)


def private_addresses() -> list[str]:
    """List this computer's IPv4 addresses on private networks. It contacts nothing."""
    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(VIRTUAL), each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in working and each.family == socket.AF_INET
        if (ip := ip_address(each.address)).is_private and not (ip.is_loopback or ip.is_link_local)
    ]
    return [address for _, address in sorted(found, key=lambda pair: pair[0])]


def _resolved(host: str) -> str:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return str(socket.getaddrinfo(host, None, family)[0][4][0])
    except OSError as error:
        raise UserError(f"This computer has no address called {host}.") from error


def _log(acting: Workspace, by: int, what: str) -> None:
    with acting.db.write(UserRole.ADMINISTRATOR) as session:
        note(session, EventKind.ACCOUNT, by, what)
