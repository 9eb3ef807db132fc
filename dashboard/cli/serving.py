"""`wardlens serve`, `wardlens link` and `wardlens worker`."""

import signal
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from dashboard.cli.terminal import AsJson, err, open_workspace, print_json, say
from dashboard.server.addresses import DEFAULT_HOST, DEFAULT_PORT, Protection, Site, sign_in_link
from engine.api.console import Console

FIRST_PAGE_SECONDS = 2  # for which the server and the browser have the processor to themselves

app = typer.Typer()


@app.command()
def serve(
    context: typer.Context,
    sample: Annotated[
        bool, Option("--sample", help="Load the drawn sample into an empty workspace.")
    ] = False,
    host: Annotated[str, Option(help="The address to listen on.")] = DEFAULT_HOST,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = DEFAULT_PORT,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the sign-in link.")
    ] = False,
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
    from engine.datasets.intake.sources.server_folders import allow_folders
    from engine.operations.jobs.supervisor import supervised_worker
    from engine.operations.sample import load_sample
    from engine.platform.people import access

    workspace = open_workspace(context)
    site = Site(host, port, url, Protection(certificate, key, behind_proxy, in_container))
    allow_folders(workspace, import_folder or [])
    access.remember_address(workspace, site.url)

    def announce() -> None:
        link = sign_in_link(site.url, access.new_link_secret(workspace, workspace.owner_id))
        say(f"Wardlens is running on the workspace {workspace.root}. Ctrl+C stops it.")
        say(f"Sign in with this link, which works once: {link}")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl+C
    with suppress(KeyboardInterrupt), supervised_worker(workspace, after=FIRST_PAGE_SECONDS):
        if sample:
            with Console().working() as progress:
                load_sample(workspace, workspace.owner_id, progress)
        run_server(workspace, site, announce)


@app.command()
def link(context: typer.Context, as_json: AsJson = False) -> None:
    """Print a new one-time sign-in link for the owner."""
    from engine.platform.people import access

    workspace = open_workspace(context)
    url = access.last_address(workspace) or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    address = sign_in_link(url, access.new_link_secret(workspace, workspace.owner_id))
    if as_json:
        print_json({"link": address})
    else:
        say(address)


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
