"""Giving a rig the chance to make itself safe when its program is told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


@contextmanager
def stop_signals_interrupt() -> Iterator[None]:
    """Treat a request to stop, or a closed terminal, as Ctrl-C.

    A signal that the caller handles or ignores, as `nohup` does, is left alone.
    """
    numbers = [getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)]
    on_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [n for n in numbers if on_main_thread and signal.getsignal(n) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
