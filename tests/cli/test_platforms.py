"""What differs on Windows, in other code pages and on disks that older systems wrote."""

import os
import sys

import numpy as np
import pytest

import leadline

LATIN_1 = os.fsdecode(b"h\xe4fen") if sys.platform == "linux" else "häfen"
XYZ = np.random.default_rng(0).uniform((0, 0, -5), (9, 9, -4.99), (300, 3))


@pytest.mark.parametrize("code_page", ["cp932", "cp936", "cp950", "cp1250", "cp1251"])
def test_output_survives_a_code_page_that_lacks_a_sign(code_page, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("leadline.workflows.demo", lambda *_: {"scour": ["12 m³ at 東"]})
    with (tmp_path / "log").open("w", encoding=code_page) as log, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", log)
        assert cli("demo").code == 0
    assert "12 m" in (tmp_path / "log").read_text(code_page)


@pytest.mark.parametrize("suffix", ["laz", "csv", "e57"])
def test_a_latin_1_name_is_read_written_and_reported(suffix, cli, tmp_path):
    sys.stderr.reconfigure(errors="backslashreplace")  # as a real one is
    leadline.write(leadline.PointCloud(XYZ), survey := tmp_path / f"{LATIN_1}.{suffix}")
    assert cli("info", survey).code == 0
    assert cli("detect", survey, "-o", tmp_path / LATIN_1).code == 0
    assert (tmp_path / LATIN_1 / "coverage.tif").stat().st_size


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always Unicode")
def test_a_grid_whose_name_gdal_cannot_take_is_not_called_damaged(cli, tmp_path):
    leadline.write(leadline.PointCloud(XYZ), tmp_path / "a.laz")
    assert cli("surface", tmp_path / "a.laz", "-o", tmp_path / "a.tif").code == 0
    with pytest.raises(leadline.LeadlineError, match="its name is not UTF-8"):
        leadline.read((tmp_path / "a.tif").rename(tmp_path / f"{LATIN_1}.tif"))


def test_a_point_table_with_accents_has_a_byte_order_mark(tmp_path):
    cloud = leadline.PointCloud(XYZ, fields={"qualité": np.arange(300)})
    leadline.write(cloud, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith("\ufeffx,y,z,qualité".encode())
    assert len(leadline.read(tmp_path / "a.csv")) == 300
