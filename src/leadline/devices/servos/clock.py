"""Measuring a PCA9685's oscillator, by wiring a spare output to a spare input of the ADS1115.

It runs anywhere from 23 to 27 MHz and scales every pulse, so it turns and stretches the pan angles,
which no flat floor can show.
"""

import time
from contextlib import closing

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.devices.config import ServoConfig
from leadline.devices.servos.i2c import COUNTS_A_PERIOD, I2cBoards, open_bus

SLOWEST_PRESCALE = 255  # about 24 Hz: slow enough for the ADS1115, and far from mains hum
SAMPLES = 300
CANDIDATES_MHZ = np.arange(20, 30, 0.005)
LEAST_AMPLITUDE_V = 1.0


def measure_clock(config: ServoConfig) -> float:
    """The clock in MHz, from the frequency of a square wave. The servos stay limp."""
    if config.driver != "pca9685":
        raise LeadlineError(f"`clock=True`: is for a PCA9685, not a {config.driver}; leave it out.")
    output = max(set(range(16)) - {config.pan.channel, config.tilt.channel})
    listener = max(set(range(4)) - {config.pan.feedback_channel, config.tilt.feedback_channel})
    with closing(I2cBoards(open_bus(config), config)) as boards:
        try:
            boards.start(SLOWEST_PRESCALE)
            boards.hold_high(output, COUNTS_A_PERIOD // 2)
            samples = [(time.perf_counter(), boards.convert(listener)) for _ in range(SAMPLES)]
        finally:
            boards.hold_high(output, 0)
    hertz = CANDIDATES_MHZ * 1e6 / (COUNTS_A_PERIOD * (SLOWEST_PRESCALE + 1))
    seconds, volts = np.transpose(samples)
    amplitudes = _spectrum(seconds, volts, hertz)
    if amplitudes.max() < LEAST_AMPLITUDE_V:
        raise LeadlineError(
            f"servos on {config.port}: no square wave reaches the ADS1115; join the PWM pin of "
            f"PCA9685 output {output} to input A{listener}, and try again."
        )
    return round(float(CANDIDATES_MHZ[amplitudes.argmax()]), 2)


def _spectrum(seconds: Array, volts: Array, hertz: Array) -> Array:
    """The amplitude at each frequency, of samples that need not be evenly spaced."""
    waves = np.exp(2j * np.pi * np.outer(hertz, seconds - seconds[0]))
    return 2 * np.abs(waves @ (volts - volts.mean())) / len(volts)
