"""The certificate with which phones reach this computer.

An authority signs it, so that a phone can trust it for good. That authority is constrained to this
one address, and its key is never stored: it can vouch for nothing else, whoever reads the disk.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address, IPv6Address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from db.store import write_whole

Address = IPv4Address | IPv6Address

LIFE = timedelta(days=820)  # Apple's devices refuse one of more than 825 days
RENEW_WITHIN = timedelta(days=30)
SLOW_CLOCKS = timedelta(days=1)
NO_NAME = x509.DNSName("wardlens.invalid")  # without one, every name would be permitted


@dataclass(frozen=True)
class Certificate:
    path: Path  # of a PEM file with the site's certificate, its authority's, and the site's key
    site: x509.Certificate
    authority: x509.Certificate

    @property
    def fingerprint(self) -> str:
        """The site's SHA-256 fingerprint, as browsers show it."""
        return self.site.fingerprint(hashes.SHA256()).hex(" ").upper()

    @property
    def authority_file(self) -> bytes:
        return self.authority.public_bytes(serialization.Encoding.DER)


def certificate_for(address: Address, folder: Path) -> Certificate:
    """Load an address's certificate, or make one if it is missing, damaged or about to expire."""
    path = folder / f"{address.packed.hex()}.pem"
    with suppress(OSError, ValueError):
        kept = _load(path)
        if kept.site.not_valid_after_utc > datetime.now(UTC) + RENEW_WITHIN:
            return kept
    write_whole(path, _make(address))
    return _load(path)


def _load(path: Path) -> Certificate:
    data = path.read_bytes()
    serialization.load_pem_private_key(data, None)
    site, authority = x509.load_pem_x509_certificates(data)
    return Certificate(path, site, authority)


def _make(address: Address) -> bytes:
    authority_key, site_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer = _name(f"Wardlens, for {address} only")
    permitted = [x509.IPAddress(ip_network(address)), NO_NAME]
    authority = (
        _begin(issuer, issuer, authority_key, authority_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(x509.NameConstraints(permitted, None), critical=True)
        .add_extension(_key_usage(signs_certificates=True), critical=True)
    )
    site = (
        _begin(_name(f"Wardlens at {address}"), issuer, site_key, authority_key)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(address)]), critical=False)
        .add_extension(_key_usage(signs_certificates=False), critical=True)
    )
    pem = serialization.Encoding.PEM
    chain = [each.sign(authority_key, hashes.SHA256()) for each in (site, authority)]
    key = site_key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return b"".join([*(each.public_bytes(pem) for each in chain), key])


def _begin(
    subject: x509.Name,
    issuer: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    issuer_key: ec.EllipticCurvePrivateKey,
) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - SLOW_CLOCKS
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key())
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFE)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(signer, critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )


def _key_usage(*, signs_certificates: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=signs_certificates,
        crl_sign=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])
