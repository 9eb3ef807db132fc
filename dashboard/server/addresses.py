"""Where the server listens, and the addresses that lead to it."""

import ipaddress
import socket

from db.errors import UserError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8501
SIGN_IN_PATH = "/sign-in"


class Listener:
    """Takes the port at once, so that a port in use is reported before any slow work."""

    def __init__(self, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self.socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise UserError(
                f"Wardlens cannot listen on {host}, port {port}: if it is running there already, "
                "`wardlens link` signs you in, and otherwise choose another --port or --host."
            ) from error
        address, self.port = self.socket.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        self.is_loopback = bound.is_loopback
        self.host = "localhost" if bound.is_unspecified else host

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}"


def sign_in_link(url: str, secret: str) -> str:
    return f"{url}{SIGN_IN_PATH}?token={secret}"
