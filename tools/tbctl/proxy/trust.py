# SPDX-License-Identifier: MIT
"""Which authorities the proxy trusts, and the one that it makes for the run."""

import functools
import ipaddress
import os
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import certifi
from cryptography import x509
from mitmproxy import certs
from mitmproxy.addons.tlsconfig import TlsConfig

import link
from rules import is_address

SYSTEM_BUNDLES = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
]
# tbctl replaces these for the command, which must not lose the authorities that they name.
TOOL_VARIABLES = [
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "NODE_EXTRA_CA_CERTS",
]
KEY_BITS = 2048


def certificates_in(path: str) -> list[bytes]:
    """Returns only the certificates, because such a file may hold a key too."""
    try:
        text = Path(path).read_bytes()
    except OSError:
        return []
    return re.findall(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", text)


def trusted_certificates() -> bytes:
    """Returns the authorities that tbctl's own environment trusts, in PEM."""
    if path := os.environ.get("SSL_CERT_FILE"):
        found = certificates_in(path)
        if not found:
            link.fail(f"no certificate can be read from SSL_CERT_FILE ({path}): fix or unset it")
    else:
        found = next(filter(None, map(certificates_in, [*SYSTEM_BUNDLES, certifi.where()])))
    for name in TOOL_VARIABLES:
        found += certificates_in(os.environ.get(name, ""))
    return b"".join(certificate + b"\n" for certificate in dict.fromkeys(found))


def verification_options(trusted: bytes) -> dict[str, str | None]:
    """mitmproxy wants a path, so it gets that of a copy which the command cannot change."""
    # tbctl makes this file in memory, because not every Python has os.memfd_create().
    with open(link.TRUSTED, "wb", closefd=False) as file:
        file.write(trusted)
    directory = os.environ.get("SSL_CERT_DIR")
    return {
        "ssl_verify_upstream_trusted_ca": f"/proc/self/fd/{link.TRUSTED}",
        "ssl_verify_upstream_trusted_confdir": os.path.abspath(directory) if directory else None,
    }


class RunTls(TlsConfig):
    """mitmproxy's TLS, with a CA that exists only in memory in place of the one in ~/.mitmproxy."""

    certstore = SimpleNamespace(dhparams=None)

    def make_authority(self) -> bytes:
        """Returns the CA's certificate, in PEM."""
        key, authority = certs.create_ca("Threadbox", "Threadbox CA for one run", KEY_BITS)

        @functools.lru_cache
        def entry_for(host: str) -> Any:
            is_ip = is_address(host)
            name = x509.IPAddress(ipaddress.ip_address(host)) if is_ip else x509.DNSName(host)
            certificate = certs.dummy_cert(key, authority, host, [name])
            return certs.CertStoreEntry(certificate, key, None, [])

        self.entry_for = entry_for
        return bytes(certs.Cert(authority).to_pem())

    def get_cert(self, conn_context: Any) -> Any:
        return self.entry_for(conn_context.server.address[0])
