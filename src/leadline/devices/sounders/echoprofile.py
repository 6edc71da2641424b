"""Telling echoes from noise and from the transducer's ring-down, in one ping's strengths."""

import numpy as np

LOUD_ABOVE_NOISE = 25  # of 255, beyond twice the median
FAINT_SIGMAS, LEAST_SIGMA = 3.0, 1.0  # of the noise, for an echo whose place is already known
# Ring-down is a loud run from the first sample, then weaker lobes up to this many times as far.
RING_DOWN_RUNS = 2


class EchoProfile:
    """Echo strengths from 0 to 255, evenly spaced over a window of ranges.

    Attributes:
        ringing_m: the range within which a peak may be the transducer's own.
        strongest_m: the centre of the strongest echo beyond that, or None if none is loud.
    """

    def __init__(self, samples: bytes, start_m: float, end_m: float, min_range_m: float) -> None:
        strengths = np.frombuffer(samples or b"\0", np.uint8).astype(float)
        self._step = (end_m - start_m) / len(strengths)
        self._ranges = start_m + (np.arange(len(strengths)) + 0.5) * self._step
        floor = np.median(strengths)
        sigma = max(1.4826 * float(np.median(np.abs(strengths - floor))), LEAST_SIGMA)
        self._faint, loud = floor + FAINT_SIGMAS * sigma, 2 * floor + LOUD_ABOVE_NOISE

        run = np.logical_and.accumulate(strengths > loud)
        self.ringing_m = start_m + RING_DOWN_RUNS * int(run.sum()) * self._step
        self._strengths = np.where(run | (self._ranges <= min_range_m), 0, strengths)
        clear = np.where(self._ranges > self.ringing_m, self._strengths, 0)
        self._strongest = clear.max()
        self.strongest_m: float | None = None
        if self._strongest > loud:
            weights = (clear - self._strongest / 2).clip(0)
            peaks = np.cumsum(weights == 0)
            weights *= peaks == peaks[weights.argmax()]
            self.strongest_m = float(np.average(self._ranges, weights=weights))

    def shows(self, range_m: float) -> bool:
        """Whether anything stands above the noise at a range."""
        return bool(self._strength_at(range_m) > self._faint)

    def confirms(self, range_m: float) -> bool:
        """Whether there is an echo at a range, and none much stronger beyond the ring-down."""
        least = self._strongest / (2 if range_m > self.ringing_m else 1)
        return self.shows(range_m) and bool(self._strength_at(range_m) >= least)

    def _strength_at(self, range_m: float) -> float:
        return self._strengths[np.abs(self._ranges - range_m) <= 2 * self._step].max(initial=0)
