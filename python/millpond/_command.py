"""The `millpond` command, which the package carries."""

import os
import signal
import sys
from typing import NoReturn

from ._library import PREFIX


def main() -> NoReturn:
    command = PREFIX / "bin" / "millpond"
    if not command.exists():
        sys.exit("millpond: this package was built without the command")
    # Python ignores these, which the command and the programs that it runs would inherit.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(command, [str(command), *sys.argv[1:]])
