"""From a point cloud to named, measured targets."""
