"""One adapter for each controller."""
