"""Writes the job script that carries an array's calls to the nodes."""
from __future__ import annotations

import base64
import functools
import importlib.resources
import io
import os
import shlex
import sys
import zipfile
from collections.abc import Sequence

# The gateway's bound on a script.
SCRIPT_BYTES = 16 * 2**20

# Any Python must be able to run this as far as the check, since a pickled function is bytecode.
_START = """\
import sys
have = sys.implementation.name + " %d.%d" % sys.version_info[:2] if sys.version_info[0] > 2 else "Python 2"
if have != sys.argv[1]:
    sys.exit("The function needs %s, but %s on this node is %s. Give the executor python= or setup="
             % (sys.argv[1], sys.executable, have))
sys.path.sort(key=lambda folder: not folder)
import binascii, os, tempfile
with open(sys.argv[2], "rb") as script:
    lines = script.read().rpartition(b"\\nexit 127\\n")[2].split()
with tempfile.NamedTemporaryFile(suffix=".zip") as library:
    library.write(binascii.a2b_base64(lines[1]))
    library.flush()
    sys.path.insert(0, library.name)
    import ferry_node
    del sys.path[0], sys.argv[1:]
sys.exit(ferry_node.main(lines[0].decode(), lines[2], lines[2 + int(os.environ["LSB_JOBINDEX"])]))
"""


def shell_part(python: str | None, setup: str) -> str:
    version = "%d.%d" % sys.version_info[:2]
    candidates = [python] if python else [f"python{version}", "python3"]
    if not python and not setup:
        # A node that shares the caller's environment then has the same packages.
        candidates.insert(0, os.path.join(os.path.dirname(sys.executable), candidates[0]))
    missing = f"This node has none of {', '.join(candidates)}. Give the executor python= or setup="
    # Bash is for `module` and `conda activate`, and only then required.
    return f"""\
#!{"/bin/bash -e" if setup else "/bin/sh"}
{setup}
for python in {shlex.join(candidates)}; do
  command -v "$python" >/dev/null || continue
  exec "$python" -c {shlex.quote(_START)} '{sys.implementation.name} {version}' "$0"
done
echo {shlex.quote(missing)} >&2
exit 127
"""


def script_for(shell: str, mark: str, function: str, calls: Sequence[str]) -> str:
    """Element N runs `calls[N - 1]`. The shell never gets as far as these lines."""
    return "\n".join([shell, mark, _library(), function, *calls, ""])


@functools.lru_cache(maxsize=None)
def _library() -> str:
    """A pickle calls cloudpickle's private functions, so the node needs this very version of it."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ferry_node.py", (importlib.resources.files("ferry") / "_node.py").read_bytes())
        for source in importlib.resources.files("cloudpickle").iterdir():
            if source.name.endswith(".py"):
                archive.writestr(f"cloudpickle/{source.name}", source.read_bytes())
    return base64.b64encode(file.getvalue()).decode()
