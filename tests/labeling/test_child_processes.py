import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from labeling.jobs import children

pytestmark = pytest.mark.once
CHILD_SOURCE = """
import os, time
from labeling.jobs import children
children.serve_parent(niceness=0)
print(os.get_blocking(0), flush=True)
time.sleep(60)
"""


def test_child_polls_stdin_and_exits_when_it_closes(tmp_path, monkeypatch):
    (tmp_path / "child.py").write_text(CHILD_SOURCE)
    repository_root = Path(children.__file__).parents[2]
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{repository_root}")

    with children.start("child", stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().strip() == b"False"
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(3 * children.POLL_SECONDS)
        child.stdin.close()
        assert child.wait(10) == 0


def test_windows_venv_launcher_is_bypassed(tmp_path, monkeypatch):
    """The launcher is a shell script that, like the Windows one, starts a second process."""
    venv.create(tmp_path / "venv", symlinks=True)
    (launcher := tmp_path / "venv/bin/launcher").write_text(
        f'#!/bin/sh\n"{tmp_path}/venv/bin/python" "$@"\nexit $?\n'
    )
    launcher.chmod(0o755)
    (tmp_path / "child.py").write_text(
        "import json, os, sys; print(json.dumps([os.getpid(), sys.prefix]))"
    )
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "executable", str(launcher))
        patch.setattr(sys, "prefix", str(tmp_path / "venv"))
        child = children.start("child", stdout=subprocess.PIPE)

    assert json.loads(child.communicate()[0]) == [child.pid, str(tmp_path / "venv")]
