"""The `quadrabo` command. docs/cli.md describes it."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from .. import SpaceExhausted
from .._model.refit import background_allowed
from .._storage.database import telling_waits
from .._util.wording import in_shell
from ._arguments import parse
from ._output import Exit, Stop, note, show


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with in_shell(), warnings.catch_warnings(action="always", category=UserWarning):
            warnings.showwarning = lambda message, *_, **__: note(f"quadrabo: warning: {message}")
            arguments = parse(list(sys.argv[1:] if argv is None else argv))
            with (
                background_allowed(arguments.long_lived),
                telling_waits(lambda message: note(f"quadrabo: {message}")),
            ):
                show(arguments.handler(arguments), arguments.json)
    except KeyboardInterrupt:
        return _fail("interrupted; all that was told is saved", 128 + signal.SIGINT)
    except Stop as stop:
        return _fail(stop, stop.code)
    except SpaceExhausted as error:
        return _fail(error, Exit.EXHAUSTED)
    except ValueError as error:
        return _fail(error, Exit.INPUT)
    except BrokenPipeError:
        # The reader has gone, and Python would try to flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + getattr(signal, "SIGPIPE", 13)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        return _fail(cause, Exit.SYSTEM)
    except ImportError as error:
        return _fail(error, Exit.SYSTEM)
    except Exception as error:
        return _fail(f"{type(error).__name__}: {error}", Exit.SYSTEM)
    return 0


def _fail(cause: object, code: int) -> int:
    note(f"quadrabo: {cause}")
    return int(code)
