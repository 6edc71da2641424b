"""The planner, its strategies and the acquisition loop."""
