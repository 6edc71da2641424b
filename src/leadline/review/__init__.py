"""What people decide about targets, kept across reruns and resurveys."""
