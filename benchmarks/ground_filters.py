"""The open tools that separate a bed from what lies on it. Each gives a mask of standing points.

Run as a script, it is the whole Open3D pipeline from a text file to unnamed clusters.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import CSF
import numpy as np
import open3d


def inliers(xyz):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz))
    return np.array(cloud.remove_statistical_outlier(nb_neighbors=8, std_ratio=2.0)[1])


def ransac(xyz, kept, band):
    open3d.utility.random.seed(0)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz[kept]))
    plane, _ = cloud.segment_plane(band, 3, 300)
    height = (xyz[kept] @ plane[:3] + plane[3]) * np.sign(plane[2])
    return mask(xyz, kept[height > band])


def cloth(xyz, kept, resolution, threshold):
    sheet = CSF.CSF()
    sheet.params.cloth_resolution, sheet.params.class_threshold = resolution, threshold
    sheet.params.bSloopSmooth = True
    sheet.setPointCloud(xyz[kept])
    ground, standing = CSF.VecInt(), CSF.VecInt()
    sheet.do_filtering(ground, standing, False)
    return mask(xyz, kept[np.array(standing, dtype=int)])


def smrf(xyz, kept, cell, threshold):
    import laspy

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.las"), Path(folder, "out.las")
        points = laspy.create(point_format=0)
        points.header.scales = [0.001] * 3
        points.x, points.y, points.z = xyz[kept].T
        points.write(source)
        settings = {"cell": cell, "threshold": threshold, "window": 2, "slope": 0.2, "scalar": 0.2}
        command = ["pdal", "translate", source, target, "smrf"]
        command += [f"--filters.smrf.{name}={value}" for name, value in settings.items()]
        subprocess.run(command, check=True, capture_output=True)
        return mask(xyz, kept[np.array(laspy.read(target).classification) != 2])


def mask(xyz, rows):
    return np.isin(np.arange(len(xyz)), rows)


if __name__ == "__main__":
    xyz = np.asarray(open3d.io.read_point_cloud(sys.argv[1], format="xyz").points)
    standing = xyz[cloth(xyz, inliers(xyz), 0.25, 0.15)]
    objects = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(standing))
    print(max(objects.voxel_down_sample(0.03).cluster_dbscan(0.1, 10)) + 1, "clusters")
