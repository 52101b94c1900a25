"""What can go wrong on the way to the HCP Terraform API. No message holds a token or a signed URL."""

from tftui.errors import RefusedError, TftuiError


class HcpError(TftuiError):
    pass


class NoTokenError(HcpError):
    """The user has offered no token. The message says how to."""


class UntrustedAddressError(RefusedError):
    """There is a token, but the token rule keeps it from this address."""


class UnreachableError(HcpError):
    """The connection failed, broke or went silent."""

    def __init__(self, message: str, *, maybe_sent: bool = False) -> None:
        super().__init__(message)
        self.maybe_sent = maybe_sent


class ApiError(HcpError):
    """Something answered, with a failure or with what is not this API."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class RejectedTokenError(ApiError):
    """401, which concerns the token itself and never its permissions."""


class NotFoundError(ApiError):
    """404, which stands for absent, forbidden and not entitled alike."""


class RateLimitedError(ApiError):
    """The next request is allowed only after a longer wait than anyone wants to sit through."""
