import numpy as np
import pytest

from leadline import LeadlineError
from leadline.core.ping import Reading
from leadline.devices.emulators.head import misaligned
from leadline.devices.geometry import Axis, Geometry
from leadline.scanning.calibration import floor_pattern
from leadline.scanning.floorfit import fit_floor
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed


def readings(truth, bed="flat", nominal=None, beam_deg=5, **faults):
    """Ranges cast as rays by the simulator, which knows nothing of the fit's formula."""
    world = SimulatedRig(load_bed(bed), beam_deg, **faults)
    shafts = floor_pattern(nominal or Geometry(), 0.5, 0.4, 120)
    return [Reading(pan, tilt, world.echo(*truth.beam(pan, tilt))) for pan, tilt in shafts]


@pytest.mark.parametrize("beam_deg", [0, 5, 25])
def test_errors_are_found_despite_false_echoes(beam_deg):
    pings = readings(misaligned(2), beam_deg=beam_deg, false_echoes=0.05, dropouts=0.05)
    fit = fit_floor(pings, Geometry(), beam_deg=8)
    truth = {"lean_x_deg": 1.6, "lean_y_deg": -1.2, "tilt_zero_deg": 2, "beam_deg": beam_deg}
    assert fit.sigmas.keys() == truth.keys()
    for name, value in truth.items():
        assert abs(getattr(fit.corrections, name) - value) < min(3.5 * fit.sigmas[name], 0.4)
    assert fit.depth == pytest.approx(0.5, abs=0.001)


def test_a_wrong_tilt_scale_is_found():
    fit = fit_floor(readings(Geometry(tilt=Axis(scale=1.08))), Geometry(), 5)
    assert fit.corrections.tilt_scale == pytest.approx(1.08, abs=0.02)


def test_a_head_that_leans_one_way_cannot_tell_its_zero_from_its_beam():
    nominal = Geometry(Axis(-180, 180), Axis(0, 60))
    pings = [r for r in readings(nominal, nominal=nominal) if r.tilt_servo_deg > 5]
    fit = fit_floor(pings, nominal, 5)
    assert fit.sigmas.keys() == {"lean_x_deg", "lean_y_deg", "beam_deg"}
    assert fit.corrections.tilt_zero_deg == 0


@pytest.mark.parametrize("bed", ["hole", "wave"])
def test_a_floor_that_is_not_flat_is_refused(bed):
    with pytest.raises(LeadlineError, match="flat floor"):
        fit_floor(readings(Geometry(), bed), Geometry(), 5)


def test_noise_alone_is_not_taken_for_an_uneven_floor():
    fit = fit_floor(readings(Geometry(), noise_m=0.005), Geometry(), 5)
    assert np.hypot(fit.corrections.lean_x_deg, fit.corrections.lean_y_deg) < 1


def test_too_few_echoes_are_refused():
    with pytest.raises(LeadlineError, match="had an echo"):
        fit_floor(readings(Geometry(), dropouts=0.9), Geometry(), 5)
