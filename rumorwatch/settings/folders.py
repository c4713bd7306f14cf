"""Where commands keep files of their own, unless an option says otherwise."""

import os
from pathlib import Path


def state_folder() -> Path:
    return Path(os.path.expanduser(os.environ.get("XDG_STATE_HOME") or "~/.local/state"), "rumorwatch")
