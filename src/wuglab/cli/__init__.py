"""Parse, call the public API, print."""
