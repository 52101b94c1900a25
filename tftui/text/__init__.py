"""Makes outside text safe: encodings, control characters, secrets."""
