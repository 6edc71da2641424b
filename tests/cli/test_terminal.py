from types import SimpleNamespace

from leadline.cli import terminal


def test_a_log_gets_a_line_now_and_then_with_the_time_left(monkeypatch, capsys):
    seconds = iter(range(0, 100, 10))
    monkeypatch.setattr(terminal, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    with terminal.progress_bar() as progress:
        for tenth in range(8):
            progress(tenth / 10, "working")
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["working, about 0:01:10 left", "working, about 0:00:40 left"]
