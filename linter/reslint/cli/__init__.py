"""The `reslint` command, and the only code that touches the process: signals, streams, collector.

`group.py` lists the subcommands, and each is the module of its name: start at `check.py`. They
share `options.py`, `reporting.py` (where a report goes) and `output.py` (the terminal).
"""

import atexit
import errno
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

_INTERRUPTED = 128 + signal.SIGINT


def main() -> NoReturn:
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        # With LC_ALL=C and PYTHONUTF8=0, an accented path would reach the report as escapes.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # A run is short and makes few cycles, yet the collector would walk every document many times.
    gc.disable()
    # Unwinding, rather than dying, stops helm and removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    statuses: list[int] = []
    atexit.register(_leave_at_once, statuses)  # First in, so that it runs after the others.
    try:
        status = _run()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    with suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()
    # After a closed pipe or a full disk, Python would try the same write again as it exits.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    statuses.append(status)
    sys.exit(status)


def _leave_at_once(statuses: list[int]) -> None:
    """Taking the interpreter apart object by object would only cost time."""
    if statuses and "coverage" not in sys.modules:
        with suppress(OSError, ValueError, AttributeError):
            sys.stderr.flush()
        os._exit(statuses[0])


def _import_msgspec_alone() -> None:
    """Given the chance it loads typing_extensions, which only its decoders have a use for."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        import_module("msgspec")
        del sys.modules["typing_extensions"]


def _run() -> int:
    _import_msgspec_alone()
    import click

    from reslint.cli.group import cli
    from reslint.cli.output import complain
    from reslint.errors import InputError, crash_cause

    try:
        status = cli.main(prog_name="reslint", standalone_mode=False)
    except click.Abort:
        return _INTERRUPTED
    except click.ClickException as error:
        error.show()
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:  # under click's own output
            complain(InputError(f"cannot write: {error.strerror}"))
            return 2
        if os.environ.get("RESLINT_DEBUG"):
            raise
        cause = crash_cause(error)
        complain(InputError(f"reslint failed ({cause}); RESLINT_DEBUG=1 shows where"))
    else:
        return status if isinstance(status, int) else 0
    return 2
