"""The open tools that align scans, coarse to fine, each scan against the first.

Run as a script, it is small_gicp's whole pipeline from LAZ files to `merged.laz`.
"""

import os
import sys

import numpy as np
import small_gicp

VOXELS = (0.4, 0.2, 0.1)


def with_small_gicp(scans):
    poses, cores = [np.eye(4) for _ in scans], {"num_threads": os.cpu_count()}
    scans = [small_gicp.PointCloud(xyz) for xyz in scans]
    for voxel in VOXELS:
        (target, tree), *sources = (
            small_gicp.preprocess_points(scan, voxel, 20, **cores) for scan in scans
        )
        for at, (source, _) in enumerate(sources, 1):
            result = small_gicp.align(target, source, tree, poses[at], "GICP", 2.5 * voxel, **cores)
            poses[at] = result.T_target_source
    return poses


def with_open3d(scans):
    """Robust point-to-plane ICP."""
    import open3d as o3d

    icp, poses = o3d.pipelines.registration, [np.eye(4) for _ in scans]
    full = [o3d.geometry.PointCloud(o3d.utility.Vector3dVector(xyz)) for xyz in scans]
    for voxel in VOXELS:
        target, *sources = (cloud.voxel_down_sample(voxel) for cloud in full)
        target.estimate_normals(o3d.geometry.KDTreeSearchParamKNN(20))
        method = icp.TransformationEstimationPointToPlane(icp.TukeyLoss(2.5 * voxel))
        for at, source in enumerate(sources, 1):
            result = icp.registration_icp(source, target, 2.5 * voxel, poses[at], method)
            poses[at] = result.transformation
    return poses


if __name__ == "__main__":
    import laspy

    files = [laspy.read(path) for path in sys.argv[1:]]
    scans = [file.xyz for file in files]
    with laspy.open("merged.laz", "w", header=files[0].header) as merged:
        for file, xyz, pose in zip(files, scans, with_small_gicp(scans), strict=True):
            file.xyz = xyz @ pose[:3, :3].T + pose[:3, 3]
            merged.write_points(file.points)
