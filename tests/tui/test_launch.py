import os
import sys
from unittest.mock import Mock

from perform.tui.launch import _captured_stderr


def test_noise_is_held_back_even_where_standard_error_needs_a_console(monkeypatch):
    console = Mock(**{"write.side_effect": OSError, "flush.side_effect": OSError})
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", console)
        with _captured_stderr() as captured:
            print("from Python ♭", file=sys.stderr)
            os.write(2, b"from a child")
        assert sys.stderr is console
    assert "\n".join(captured).splitlines() == ["from Python ♭", "from a child"]
