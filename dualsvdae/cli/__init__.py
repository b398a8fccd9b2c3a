"""The command line. Nothing heavy is imported until the arguments are known to be good."""

import atexit
import gc
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from dualsvdae import benchmark
from dualsvdae.cli.arguments import build_parser
from dualsvdae.cli.streams import drop_unwritten, without_passwords
from dualsvdae.errors import DualSVDAEError
from dualsvdae.memory import shortage


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does, so that drafts and unpacked files are removed."""


def main(argv: Sequence[str] | None = None) -> int:
    try:
        _run(build_parser().parse_args(argv))
    except DualSVDAEError as error:
        return _fail(f"{error}{_hint(error)}", 1)
    except (MemoryError, RuntimeError) as error:
        if message := shortage(error):
            return _fail(message, 1)
        raise
    except KeyboardInterrupt as stop:
        number = signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT
        return _fail("Interrupted. No half-written file is left.", 128 + number)
    except BrokenPipeError:  # the reader, such as head, has seen enough; files are written before streams
        pass
    finally:
        drop_unwritten()
    return 0


def _run(args: Namespace) -> None:
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages for torch's large arrays, as NumPy's have
    if args.command == "app":
        from dualsvdae.ui.launch import serve

        serve(args.port, args.host)
        return
    gc.set_threshold(100_000)  # by default, a sixth of the time of the imports goes to looking for cycles
    atexit.register(gc.freeze)  # and the last look, at the exit, would free nothing that matters
    with _unwinding_on_sigterm():
        if args.command == "benchmark":
            benchmark.run(args)
        elif args.command == "score":
            from dualsvdae.cli.scoring import score

            score(args)
        else:
            from dualsvdae.cli import commands

            getattr(commands, args.command)(args)


def _hint(error: DualSVDAEError) -> str:
    """Which option answers the reader's question."""
    if not (option := getattr(error, "field", "").replace("_", "-")):
        return ""
    if any(isinstance(one, bool) for one in getattr(error, "candidates", ())):
        return f" Say --{option} or --no-{option}."
    return f" Set it with --{option}."


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        print(f"dualsvdae: {without_passwords(message)}", file=sys.stderr)
    return status


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
