"""Removes secrets by structure, by shape and by value."""

from tftui.text.redaction.redactor import Redactor

__all__ = ["Redactor"]
