"""`wardlens serve`, `wardlens link` and `wardlens worker`."""

import signal
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from dashboard.cli.terminal import AsJson, err, open_workspace, print_json, say
from dashboard.server.addresses import (
    DEFAULT_HOST,
    DEFAULT_PHONE_PORT,
    DEFAULT_PORT,
    Protection,
    Site,
)
from db.errors import UserError
from engine.api.console import Console
from engine.platform.people.links import sign_in_link

if TYPE_CHECKING:
    from engine.platform.people.devices import Pairing

FIRST_PAGE_SECONDS = 2  # for which the server and the browser have the processor to themselves

app = typer.Typer()


@app.command()
def serve(
    context: typer.Context,
    sample: Annotated[
        bool, Option("--sample", help="Load the drawn sample into an empty workspace.")
    ] = False,
    host: Annotated[
        str | None, Option(help="The address to listen on.", show_default=DEFAULT_HOST)
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = DEFAULT_PORT,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the sign-in link.")
    ] = False,
    phones: Annotated[
        bool, Option("--phones", help="Also listen for phones, and print a QR code for one.")
    ] = False,
    phone_account: Annotated[
        str, Option(metavar="NAME", help="The account as which that code signs in.")
    ] = "owner",
    phone_port: Annotated[
        int | None, Option(min=0, max=65535, help="The port for phones.", show_default="8443")
    ] = None,
    certificate: Annotated[Path | None, Option(metavar="PEM", help="Serve HTTPS with it.")] = None,
    key: Annotated[Path | None, Option(metavar="PEM", help="The certificate's key.")] = None,
    url: Annotated[str | None, Option(help="The https address that people type.")] = None,
    behind_proxy: Annotated[
        bool, Option("--behind-proxy", help="A proxy serves HTTPS at --url.")
    ] = False,
    in_container: Annotated[
        bool, Option("--in-container", help="Its port is published on the host's loopback only.")
    ] = False,
    import_folder: Annotated[
        list[Path] | None,
        Option(
            metavar="DIR",
            envvar="WARDLENS_IMPORT_FOLDERS",
            help="A folder on this computer from which the Import page may read.",
        ),
    ] = None,
) -> None:
    """Start the dashboard and a worker, and print a sign-in link."""
    from dashboard.server.app import run_server
    from dashboard.server.phones import Phones
    from engine.datasets.intake.sources.server_folders import allow_folders
    from engine.operations.jobs.supervisor import supervised_worker
    from engine.operations.sample import load_sample
    from engine.platform.people import access, accounts, devices

    workspace = open_workspace(context)
    protection = Protection(certificate, key, behind_proxy, in_container)
    # With no other protection, the way in for phones is the only one that leaves this computer.
    on_loopback = host is None or (phones and protection == Protection())
    site = Site(DEFAULT_HOST if on_loopback else host or "", port, url, protection)
    if phone_port is None:
        phone_port = DEFAULT_PHONE_PORT if port else 0
    way_in = Phones(workspace, site, host, phone_port)
    if phones:
        with workspace.db.read() as session:
            accounts.active_account(session, phone_account)
        way_in.open()
    else:
        try:
            way_in.resume()
        except UserError as error:
            say(f"Phones cannot reach Wardlens this time. {error}", err)
    allow_folders(workspace, import_folder or [])
    access.remember_address(workspace, site.url)

    def announce() -> None:
        link = sign_in_link(site.url, access.new_link_secret(workspace, workspace.owner_id))
        say(f"Wardlens is running on the workspace {workspace.root}. Ctrl+C stops it.")
        say(f"Sign in with this link, which works once: {link}")
        if phones:
            _show_pairing(devices.new_pairing(workspace, phone_account, workspace.owner_id))
        elif way_in.certificate:
            say(f"Phones reach it at {way_in.url}. Settings can switch that off.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl+C
    with suppress(KeyboardInterrupt), supervised_worker(workspace, after=FIRST_PAGE_SECONDS):
        if sample:
            with Console().working() as progress:
                load_sample(workspace, workspace.owner_id, progress)
        run_server(workspace, site, announce, way_in)


@app.command()
def link(
    context: typer.Context,
    phone: Annotated[
        str | None, Option(metavar="NAME", help="Connect a phone, as this account.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a new one-time sign-in link for the owner, or a QR code for a phone."""
    from engine.platform.people import access, devices

    workspace = open_workspace(context)
    if pairing := phone and devices.new_pairing(workspace, phone, workspace.owner_id):
        address = pairing.link
    else:
        url = access.last_address(workspace) or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
        address = sign_in_link(url, access.new_link_secret(workspace, workspace.owner_id))
    if as_json:
        print_json({"link": address})
    elif pairing:
        _show_pairing(pairing)
    else:
        say(address)


def _show_pairing(pairing: "Pairing") -> None:
    from dashboard.qr import print_qr

    if sys.stdout.isatty():
        print_qr(pairing.link)
    say(
        f"This signs one phone in as {pairing.account}, until {pairing.until.astimezone():%H:%M}: "
        f"{pairing.link}"
    )
    say('If the phone warns that it is not private, tap "Advanced" or "Show Details", and go on.')


@app.command()
def worker(context: typer.Context) -> None:
    """Run one more worker, until Ctrl+C."""
    from engine.operations.jobs.supervisor import supervised_worker

    workspace = open_workspace(context)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    say(f"A worker is running on the workspace {workspace.root}. Ctrl+C stops it.", err)
    with suppress(KeyboardInterrupt), supervised_worker(workspace):
        while True:
            time.sleep(60)  # unlike a wait for an event, Ctrl+C ends this on Windows too
