"""Point files: reading, checking and writing them."""
