"""Parse, call, print. Commands import the library inside their bodies, to start quickly."""
