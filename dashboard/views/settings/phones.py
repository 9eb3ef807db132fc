"""Connecting a phone, and the devices that are signed in."""

from datetime import UTC, datetime
from functools import partial

import streamlit as st

from dashboard.qr import qr_image_url
from dashboard.server.addresses import CERTIFICATE_PATH
from dashboard.server.certificates import Certificate
from dashboard.views.settings.members import choose_datasets
from dashboard.widgets import address, text, writes
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import UserRole
from engine.basics.wording import duration, moment
from engine.datasets.curation.datasets import list_datasets
from engine.platform.people import accounts, devices
from engine.platform.people.accounts import MAX_NAME_LENGTH
from engine.platform.people.devices import Device, Pairing
from engine.platform.people.members import Grant

PAIRING, ENDED = "pairing", "pairing ended"  # in the tab's state
NEW_ACCOUNT = ""
DEVICES_A_PAGE = 10
QR_WIDTH = 280
WARNING_STEPS = """
The phone warns that the connection is not private, because it does not know this computer yet.
- **iPhone or iPad:** tap *Show Details*, then *visit this website*.
- **Android:** tap *Advanced*, then *Proceed*.
"""
TRUST_STEPS = """
Once the phone is connected, scan this code, and install the file. It vouches for this one address
and nothing else.
- **iPhone or iPad:** in Settings, tap *Profile Downloaded* and *Install*. Then switch it on under
  *General*, *About*, *Certificate Trust Settings*.
- **Android:** in Settings, search for *CA certificate*, and choose the file.
"""

button = partial(writes.button, role=UserRole.ADMINISTRATOR)


def show(visit: Visit) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Connect a phone", anchor=False)
        if pairing := st.session_state.get(PAIRING):
            _code(visit, pairing)
        else:
            if ended := st.session_state.pop(ENDED, None):
                text.note(*ended)
            _ask(visit)
        if certificate := visit.phones.certificate:
            _way_in(visit, certificate)
    with right:
        st.subheader("Devices that are signed in", anchor=False)
        signed_in = devices.list_devices(visit.workspace)
        offset = address.pager("page", len(signed_in), DEVICES_A_PAGE)
        for device in signed_in[offset : offset + DEVICES_A_PAGE]:
            _device(visit, device)


def _ask(visit: Visit) -> None:
    workspace, phones = visit.workspace, visit.phones
    try:
        offered = [] if phones.url else phones.addresses()
    except UserError as error:
        text.note(str(error), "warning")
        return
    chosen = _choose_account(visit)
    new = None if chosen else _new_inspector(visit)
    device = st.text_input("A name for the phone, if you like", max_chars=MAX_NAME_LENGTH)
    network = offered[0] if offered else None
    if len(offered) > 1:
        network = st.selectbox("This computer's address on the phone's network", offered)
    if network:
        text.small(f"Wardlens will then also listen at {network}, by HTTPS, for those who sign in.")

    def connect() -> None:
        by, account = visit.user_id, chosen
        if new:
            account, grant = new
            if grant == Grant():
                raise UserError("Choose the datasets that the phone sees.")
            accounts.add_account(workspace, account, UserRole.INSPECTOR, None, by, grant)
        if network:
            phones.switch_on(workspace, network, by)
        st.session_state[PAIRING] = devices.new_pairing(workspace, account, by, device)

    button(visit, "Show the QR code", connect, shown=network, type="primary")


def _choose_account(visit: Visit) -> str:
    """Choose an account by its name. Those that may do least come first."""
    active = [account for account in accounts.list_accounts(visit.workspace) if account.active]
    options = {
        account.name: f"{account.name} ({role})"
        for role in UserRole
        for account in active
        if account.role is role
    }
    new = {NEW_ACCOUNT: "A new account, which can only inspect"}
    has_inspector = any(account.role is UserRole.INSPECTOR for account in active)
    options = options | new if has_inspector else new | options
    return st.selectbox("Sign the phone in as", list(options), format_func=options.__getitem__)


def _new_inspector(visit: Visit) -> tuple[str, Grant]:
    name = st.text_input("The account's name", "Ward phone", max_chars=MAX_NAME_LENGTH)
    datasets = list_datasets(visit.workspace)
    kits = frozenset(each.id for each in datasets if each.traits.has_tables)
    return name, choose_datasets(datasets, Grant(kits, open_datasets=not datasets), "a phone")


def _code(visit: Visit, pairing: Pairing) -> None:
    text.plain("Put the phone on the same Wi-Fi as this computer, and point its camera here.")
    with st.container(width=QR_WIDTH, key="pairing"):
        text.picture(qr_image_url(pairing.link), "The QR code that signs a phone in")
    _wait_for_phone(visit, pairing)
    if visit.phones.certificate:
        st.markdown(WARNING_STEPS)
    with st.expander("The same as a link"):
        st.code(pairing.link, language=None, wrap_lines=True)

    def withdraw() -> None:
        devices.withdraw(visit.workspace, st.session_state.pop(PAIRING))

    button(visit, "Cancel", withdraw, shown=pairing)


@st.fragment(run_every=2)
def _wait_for_phone(visit: Visit, pairing: Pairing) -> None:
    left = (pairing.until - datetime.now(UTC)).total_seconds()
    if left > 0 and devices.is_waiting(visit.workspace, pairing.secret):
        text.small(f"It signs one phone in as {pairing.account}, within {duration(left)}.")
        return
    st.session_state.pop(PAIRING, None)
    st.session_state[ENDED] = (
        (f"The phone is connected, as {pairing.account}.", "success")
        if left > 0
        else ("The code was not used in time. Show a new one.", "warning")
    )
    st.rerun()


def _way_in(visit: Visit, certificate: Certificate) -> None:
    st.divider()
    text.plain(f"Phones reach Wardlens at {visit.phones.url}")
    with st.expander("Stop the phone's warning for good"):
        st.markdown(TRUST_STEPS)
        with st.container(width=QR_WIDTH * 2 // 3):
            url = f"{visit.phones.url}{CERTIFICATE_PATH}"
            text.picture(qr_image_url(url), "The QR code of the certificate")
        text.small(f"The site's SHA-256 fingerprint is {certificate.fingerprint}.")

    def switch_off() -> str:
        visit.phones.switch_off(visit.workspace, visit.user_id)
        st.session_state.pop(PAIRING, None)
        return "Wardlens listens on this computer alone again."

    warning = "No phone can reach Wardlens until you connect one again."
    button(visit, "Stop listening for phones", switch_off, shown=visit.phones.url, confirm=warning)


def _device(visit: Visit, device: Device) -> None:
    with st.container(
        border=True, horizontal=True, vertical_alignment="center", key=f"device-{device.key}"
    ):
        with st.container(gap="xxsmall"):
            is_own = device.key == devices.key_of(visit.secret)
            text.name(f"{device.name}{' (this one)' * is_own}")
            how = "Connected by QR code" if device.paired else "Signed in"
            since = f" on {moment(device.since)}" if device.since else ""
            text.small(f"{how} as {device.account}{since}, until {moment(device.until)}")
        leave = partial(devices.sign_out_device, visit.workspace, device.key, visit.user_id)
        button(visit, "Sign out", leave, shown=device.key)
