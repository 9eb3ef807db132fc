"""What a forked server runs. It imports little, as each server pays for that."""

import gc
import sys

from dashboard.cli import main, serving
from engine.inference.assist.assistant import Assistant
from engine.inference.assist.resident import AssistantStatus

NEVER = 10**6  # seconds


def serve(arguments, output, suggests):
    gc.freeze()
    sys.argv[1:], sys.stdout = arguments, output.makefile("w", buffering=1)
    serving.FIRST_PAGE_SECONDS = NEVER  # after which the worker would start
    if not suggests:
        Assistant.attend = lambda *_: AssistantStatus(prepared=[], activity=None, problems=[])
    main.main()
