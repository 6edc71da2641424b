"""Asking a sounder for one ping, when its replies do not say which trigger they answer."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

from leadline.core.errors import LeadlineError
from leadline.devices.link import Link, drain, listen

MAX_TIMEOUTS = 3  # in a row
MAX_DAMAGED = 8  # in a row; each costs only AFTER_DAMAGE_S
AFTER_DAMAGE_S = 0.15  # a good reply may yet follow a damaged one
DOUBT_TIMEOUTS = 10  # a missing reply may still turn up for this many time-outs


@dataclass(frozen=True)
class Reply:
    """A sounder's answer: a range, None for no echo, or one that arrived damaged."""

    range_m: float | None = None
    damaged: bool = False


def median_range(ranges: list[float | None]) -> float | None:
    """The middle of an odd number of ranges, with no echo counted as the furthest."""
    return sorted(ranges, key=lambda r: math.inf if r is None else r)[len(ranges) // 2]


class TriggeredSounder(ABC):
    """Gives each aim a range of its own, even when replies come late, twice or never.

    Input is emptied before each trigger, and a reply that is overdue is waited for before the head
    moves on. If one is still missing, or came damaged or unasked, the next could belong to an
    earlier aim. For a while each aim then gets the median of three pings, which one stale reply
    cannot carry.
    """

    def __init__(self, link: Link, timeout_s: float, interval_s: float = 0.0) -> None:
        self._link, self._timeout_s, self._interval_s = link, timeout_s, interval_s
        self.complaint = ""  # the finding and remedy, if the device says why it will not ping
        self._doubt_until: float | None = None
        self._next_trigger = -math.inf
        self._owed = 0

    @abstractmethod
    def trigger(self) -> None:
        """Ask for one ping."""

    @abstractmethod
    def decode(self, data: bytes) -> list[Reply]:
        """The replies that these bytes complete."""

    @abstractmethod
    def forget(self) -> None:
        """Drop any partly received reply."""

    def recover(self) -> None:  # noqa: B027 (most sounders need nothing)
        """Prepare to try again after a time-out, in which the device may have restarted."""

    def measure(self) -> float | None:
        if self._doubt_until is not None and time.monotonic() > self._doubt_until:
            self._doubt_until = None
            self._await_reply(self._timeout_s)  # a straggler now renews the doubt
        ranges = [self._ping()]
        self._await_owed()
        if self._doubt_until is not None:
            ranges += [self._ping(), self._ping()]
            self._await_owed()
        return median_range(ranges)

    def close(self) -> None:
        self._link.close()

    def _ping(self) -> float | None:
        timeouts = damaged = 0
        while timeouts < MAX_TIMEOUTS and damaged < MAX_DAMAGED:
            time.sleep(max(0.0, self._next_trigger - time.monotonic()))
            self._receive(drain(self._link))
            self.forget()
            self.trigger()
            self._next_trigger = time.monotonic() + self._interval_s
            self._owed += 1
            reply = self._await_reply(self._timeout_s)
            if reply and reply.damaged:
                reply = self._await_reply(AFTER_DAMAGE_S) or reply
            if reply is None:
                timeouts += 1
                self.recover()
            elif reply.damaged:
                damaged += 1
            else:
                self.complaint = ""
                return reply.range_m
        self._give_up_on_owed()
        finding = "sends only damaged replies" if damaged > timeouts else "does not answer"
        remedy = "check its power and cable, and sounder.driver and sounder.baud"
        raise LeadlineError(f"{self._link.name}: {self.complaint or f'{finding}; {remedy}'}.")

    def _await_reply(self, seconds: float) -> Reply | None:
        """The newest reply in the first bytes to hold any, a good one for choice."""
        for data in listen(self._link, seconds):
            if replies := self._receive(data):
                return ([reply for reply in replies if not reply.damaged] or replies)[-1]
        return None

    def _receive(self, data: bytes) -> list[Reply]:
        replies = self.decode(data)
        if len(replies) > self._owed or any(reply.damaged for reply in replies):
            self._doubt()
        self._owed = max(0, self._owed - len(replies))
        return replies

    def _await_owed(self) -> None:
        while self._owed and self._await_reply(1.5 * self._timeout_s):
            pass
        self._give_up_on_owed()

    def _give_up_on_owed(self) -> None:
        if self._owed:
            self._owed = 0
            self._doubt()

    def _doubt(self) -> None:
        self._doubt_until = time.monotonic() + DOUBT_TIMEOUTS * self._timeout_s
