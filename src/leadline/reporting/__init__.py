"""Self-contained HTML reports and target exports."""
