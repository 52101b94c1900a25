"""Errors whose text is meant for the operator. Each class carries its exit status."""


class TftuiError(Exception):
    """Something failed. The message names the cause and holds no secret."""

    exit_status = 1


class UsageError(TftuiError):
    exit_status = 2


class RefusedError(TftuiError):
    """A safety rule or read-only mode said no. Nothing was written."""

    exit_status = 3


class OutcomeUnknownError(TftuiError):
    """A write left this machine and no answer came back. It must not be sent again blindly."""

    exit_status = 4
