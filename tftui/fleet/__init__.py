"""The live picture of the objects in scope."""
