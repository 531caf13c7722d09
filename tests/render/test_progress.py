import re
import time

from tvm_matrix.render import terminal
from tvm_matrix.runner.progress import reached, working


def test_piped_progress_names_the_build_the_stage_and_the_time(monkeypatch, capsys):
    assert terminal._SECONDS_BETWEEN_LINES < 15
    monkeypatch.setattr(terminal, "_SECONDS_BETWEEN_LINES", 0)
    said, deadline = "", time.monotonic() + 30
    with terminal.TerminalProgress() as progress, working(progress, "0.27", "Relax"):
        reached("compile")
        while "compile" not in said and time.monotonic() < deadline:
            time.sleep(0.1)
            said += capsys.readouterr().err
    assert re.search(r"After \d+ s: 0.27, Relax, compile \(\d+ s\)", said)
