"""Writes and opens support bundles."""
