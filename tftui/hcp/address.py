"""Where an HCP Terraform or Terraform Enterprise API is."""

import re

from msgspec import Struct

from tftui.hcp.errors import HcpError, UntrustedAddressError
from tftui.text.safe import one_line

# Stricter than a URL parser, so that the host which is judged is the host which is dialled.
_ADDRESS = re.compile(
    r"(?P<scheme>https?)://(?P<name>[a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?(?:/\S*)?",
    re.ASCII | re.IGNORECASE,
)
_DEFAULT_PORTS = {"https": 443, "http": 80}


class Address(Struct, frozen=True):
    scheme: str
    name: str
    port: int

    @property
    def host(self) -> str:
        """As Terraform keys its credentials: with the port, unless that is the scheme's own."""
        return self.name if self.port == _DEFAULT_PORTS[self.scheme] else f"{self.name}:{self.port}"

    @property
    def api(self) -> str:
        return f"{self}/api/v2"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}"


HOSTED = Address("https", "app.terraform.io", 443)


def parse_address(text: str) -> Address:
    """A URL with a scheme. Any path is dropped, as the operator drops it."""
    match = _ADDRESS.fullmatch(text.strip())
    if match is None or not 0 < int(match["port"] or 1) < 65536:
        shown = one_line(text.rpartition("@")[2], 80)
        flaw = "holds a user name or password" if "@" in text else "is not of the form https://HOST[:PORT]"
        raise HcpError(f"The address {shown!r} {flaw}")
    scheme = match["scheme"].lower()
    return Address(scheme, match["name"].lower(), int(match["port"] or _DEFAULT_PORTS[scheme]))


def parse_named_address(text: str) -> Address:
    """What a user types, where a bare host means HTTPS."""
    return parse_address(text if "://" in text else f"https://{text.strip()}")


def require_https(address: Address) -> None:
    if address.scheme != "https":
        raise UntrustedAddressError(f"No token is sent to {address}: tokens travel over HTTPS only")
