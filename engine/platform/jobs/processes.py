"""Child processes that never outlive their parent, however it dies.

The parent holds a pipe to the child's standard input and leaves it open. The system closes
that pipe when the parent ends, on Linux, macOS and Windows alike.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

# By default torch's idle threads spin, which starves any other process that uses it.
SHARE_THE_PROCESSOR = {"OMP_WAIT_POLICY": "PASSIVE"}
# Or glibc hands each large tensor back to the system, and training spends a fifth of its time
# faulting the pages in again.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**28), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


def spawn(module: str, *arguments: object) -> subprocess.Popen[bytes]:
    # -P keeps a `db` or `engine` folder in the current directory from being taken for ours.
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    # Standard output belongs to the command's own answer.
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=SHARE_THE_PROCESSOR | KEEP_MEMORY | os.environ,
    )


def tell(child: subprocess.Popen[bytes], *words: object) -> None:
    """For a child that waits in `read_line`. If it has died, its parent will see that next."""
    assert child.stdin is not None
    with suppress(OSError):
        os.write(child.stdin.fileno(), f"{' '.join(map(str, words))}\n".encode())


def read_line() -> str:
    """For the child. Empty if the parent has ended."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return os.read(sys.stdin.fileno(), 100).decode()


def stop(child: subprocess.Popen[bytes], patience: float) -> None:
    """Ask by closing its pipe, and kill it if it takes longer than `patience` seconds."""
    assert child.stdin is not None
    child.stdin.close()
    try:
        child.wait(patience)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def when_parent_ends(react: Callable[[], object]) -> None:
    """For the child. Ctrl+C reaches it too, but what happens then is the parent's decision."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        react()

    threading.Thread(target=watch, daemon=True).start()


def exit_with_parent() -> None:
    when_parent_ends(lambda: os._exit(1))
