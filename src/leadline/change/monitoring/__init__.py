"""Following the bed at each pile through dated surveys of one site."""
