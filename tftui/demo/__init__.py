"""The embedded fleet and its stand-in controllers."""
