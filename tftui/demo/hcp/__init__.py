"""HCP objects for the demo, with a stand-in operator and a stand-in API."""
