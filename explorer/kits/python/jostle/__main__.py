"""`python -m jostle` runs the command, for where pip's scripts are not on the PATH."""

import signal
import subprocess
import sys

from jostle import command

with subprocess.Popen([command(), *sys.argv[1:]]) as process:
    # The command gets Ctrl-C too, and writes its report before it ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.exit(process.returncode)
