"""The way in for phones, without a server. Nothing here is bound beyond loopback."""

import socket
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import psutil
import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

from dashboard.server import certificates
from dashboard.server.addresses import Protection, Site
from dashboard.server.certificates import certificate_for
from dashboard.server.phones import Phones, private_addresses
from db.errors import UserError

HERE = ip_address("127.0.0.1")


@pytest.fixture
def site():
    opened = Site("127.0.0.1", 0, None, Protection())
    yield opened
    opened.socket.close()


def verify(certificate, address):
    policy = PolicyBuilder().store(Store([certificate.authority]))
    policy.build_server_verifier(x509.IPAddress(address)).verify(certificate.site, [])


def test_the_authority_vouches_for_one_address_and_its_key_is_not_kept(tmp_path):
    certificate = certificate_for(HERE, tmp_path)
    verify(certificate, HERE)
    with pytest.raises(VerificationError):
        verify(certificate, HERE + 1)
    limits = certificate.authority.extensions.get_extension_for_class(x509.NameConstraints)
    assert limits.critical
    permitted = [str(name.value) for name in limits.value.permitted_subtrees]
    assert permitted == ["127.0.0.1/32", "wardlens.invalid"]
    assert [path.read_text().count("BEGIN PRIVATE KEY") for path in tmp_path.iterdir()] == [1]
    assert certificate.site.not_valid_after_utc < datetime.now(UTC) + timedelta(days=825)


def test_a_certificate_is_kept_until_it_is_damaged_or_about_to_expire(tmp_path, monkeypatch):
    first = certificate_for(HERE, tmp_path)
    assert certificate_for(HERE, tmp_path) == first
    first.path.write_bytes(first.path.read_bytes()[:-100])
    second = certificate_for(HERE, tmp_path)
    monkeypatch.setattr(certificates, "RENEW_WITHIN", certificates.LIFE)
    assert len({first, second, certificate_for(HERE, tmp_path)}) == 3


def test_only_private_addresses_are_offered_and_real_networks_first(monkeypatch):
    interfaces = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "wlan0": "192.168.1.20",
        "unplugged": "10.0.0.7",
        "modem": "11.1.1.1",
        "without dhcp": "169.254.3.3",
    }
    up = {name: SimpleNamespace(isup=name != "unplugged") for name in interfaces}
    found = {k: [SimpleNamespace(family=socket.AF_INET, address=v)] for k, v in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_stats", lambda: up)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    assert private_addresses() == ["192.168.1.20", "172.17.0.1"]


def test_the_way_in_reopens_after_a_restart_only_where_it_was_switched_on(workspace, site):
    def restart():
        phones = Phones(workspace, site, "127.0.0.1", 0)
        phones.resume()
        return phones

    first = restart()
    assert first.url is None
    first.switch_on(workspace, "127.0.0.1", workspace.owner_id)
    certificate = first.certificate
    first.close()
    second = restart()
    assert second.certificate == certificate
    second.switch_off(workspace, workspace.owner_id)
    assert (second.url, restart().url) == (None, None)

    (workspace.root / "phones/address").write_text("an address of yesterday")
    with pytest.raises(UserError, match="no longer has the address"):
        restart()
