"""The only writer: prepare, commit, follow, record."""
