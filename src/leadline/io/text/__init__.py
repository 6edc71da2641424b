"""Text tables, as people save them."""
