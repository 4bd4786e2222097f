import sys
from pathlib import Path

from openclaw.cli.main import main

# `python -m` puts the current folder on the path, and an agent may be able to write there.
if sys.path and Path(sys.path[0]).resolve() == Path.cwd():
    del sys.path[0]
main()
