"""One module for each point format. Its `read` gives a `Recorded`; its `write` takes one."""
