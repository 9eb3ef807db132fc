"""Child processes that run functions for their parent, and never outlive it.

Calls and answers travel as pickles over two pipes. The system closes those when the parent ends,
however it dies. Unlike `multiprocessing`, a child never imports the parent's main script.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

# By default torch's idle threads spin, which starves any other process that uses it.
SHARE_THE_PROCESSOR = {"OMP_WAIT_POLICY": "PASSIVE"}
# Or glibc hands each large tensor back to the system, and training spends a fifth of its time
# faulting the pages in again.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**28), "MALLOC_TRIM_THRESHOLD_": str(2**30)}

# In a child: set once its parent has stopped it, or has ended.
told_to_stop = threading.Event()


class Crashed(Exception):
    """The child ended before it answered. The one argument is its exit code."""


class Child:
    """A child process, listed as `role`. Once stopped, it has `patience` seconds to end."""

    def __init__(self, role: str, patience: int = 0) -> None:
        program = f"import {__name__} as child; child.serve({patience})"
        self.process = subprocess.Popen(
            # -P keeps a `db` or `engine` folder in the current directory from being taken for ours.
            [sys.executable, "-P", "-c", program, f"wardlens-{role}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=SHARE_THE_PROCESSOR | KEEP_MEMORY | os.environ,
        )
        assert self.process.stdin and self.process.stdout
        self._calls, self._answers = self.process.stdin, self.process.stdout
        self._patience, self._turn = patience, threading.Lock()

    def call(
        self, function: Callable[Arguments, Answer], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Answer:
        """Run a function in the child, and return or raise what it does. Threads take turns."""
        with self._turn:
            try:
                _send(self._calls, (partial(function, *args, **kw), True))
                message = pickle.load(self._answers)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                raise Crashed(self.stop()) from None
        answer: Answer | Exception = pickle.loads(message)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def begin(self, function: Callable[[], None]) -> None:
        """Start a function in the child, without waiting. If it raises, the child ends."""
        with suppress(OSError, ValueError):  # a dead child shows at the next call
            _send(self._calls, (function, False))

    def stop(self) -> int:
        """End the child, and return its exit code."""
        if self._patience:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._calls.close()
                self.process.wait(self._patience)
        self.process.kill()
        for pipe in (self._calls, self._answers):
            with suppress(OSError):
                pipe.close()
        return self.process.wait()


def serve(patience: int) -> None:
    """Run each call in turn, as the child's main function."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl+C does is the parent's decision
    # The pipes leave the standard streams. Libraries print to one, and on Windows a thread that
    # waits on the other hangs the import of numpy (numpy issue 24290).
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            while True:
                waiting.put(pickle.load(calls))
        waiting.put(b"")
        told_to_stop.set()
        time.sleep(patience)
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    try:
        while message := waiting.get():
            function, wants_answer = pickle.loads(message)
            if wants_answer:
                _send(answers, _outcome(function))
            else:
                function()
    except Exception:
        logging.exception("A child process met a fault")
    finally:
        os._exit(not told_to_stop.is_set())  # a tidy exit would wait for every thread


def _outcome(function: Callable[[], object]) -> object:
    try:
        return function()
    except Exception as error:
        error.add_note(traceback.format_exc())  # a pickle drops the traceback
        return error


def _send(pipe: IO[bytes], message: object) -> None:
    """Send a message, pickled twice so that it can be received without importing what it names."""
    pipe.write(pickle.dumps(pickle.dumps(message)))  # one write, which no other thread can split
    pipe.flush()
