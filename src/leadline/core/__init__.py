"""Types, protocols, errors and geometry that every other package shares."""
