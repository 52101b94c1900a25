"""The seam between the client and an API, over the network or in memory."""

from typing import Protocol

from msgspec import Struct


class Request(Struct, frozen=True):
    method: str
    url: str
    headers: dict[str, str] = {}
    body: bytes = b""

    def __repr__(self) -> str:
        # Both the URL and the headers can be credentials.
        return f"<{self.method} request>"


class Response(Struct, frozen=True):
    status: int
    headers: dict[str, str] = {}
    """With lower-case names."""
    body: bytes = b""


class Transport(Protocol):
    async def send(self, request: Request) -> Response:
        """Send exactly this, once: no redirect is followed and no cookie is kept.

        Raises `UnreachableError`, whose text gives the cause and names neither the host nor the URL.
        """

    async def close(self) -> None: ...
