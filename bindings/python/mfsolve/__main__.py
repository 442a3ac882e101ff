"""The mfsolve command: this process becomes the program that came with the package."""

import os
import signal
import sys
from typing import NoReturn

from ._library import installed_file


def main() -> NoReturn:
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(installed_file("bin/mfsolve"), ["mfsolve", *sys.argv[1:]])


if __name__ == "__main__":
    main()
