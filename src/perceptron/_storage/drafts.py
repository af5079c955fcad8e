"""Replace a file whole or not at all, by way of a hidden draft beside it.

A process that is killed leaves its draft behind, and the next save to that path clears it. A draft
is known to be alive by its lock. Windows needs none, as it deletes no file that is open.
"""

import contextlib
import errno
import os
import shutil
import sys
import uuid
import zlib
from pathlib import Path
from typing import IO

_HAS_LOCKS = sys.platform not in ("win32", "emscripten")


def replace_whole(path: Path, text: str) -> None:
    """A pipe or a device is written through."""
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")
        return
    target = Path(os.path.realpath(path))  # through a link, so that the link stays one
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only")
    prefix = f".{zlib.crc32(os.fsencode(target.name)):08x}-"  # the name itself may be too long
    for draft in target.parent.glob(f"{prefix}*.tmp"):
        _clear_if_dead(draft)
    while not _write_through(target.with_name(f"{prefix}{uuid.uuid4().hex}.tmp"), target, text):
        pass


def _write_through(draft: Path, target: Path, text: str) -> bool:
    """Give False if another save cleared the draft in the moment before it had its lock."""
    try:
        file = draft.open("x", encoding="utf-8")
        try:  # and not `with`, which Ctrl-C can leave open since Python 3.14
            with contextlib.suppress(OSError):  # where there are no locks, no draft is cleared
                _lock(file, waits=True)
            if not draft.exists():
                return False
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
            if not _HAS_LOCKS:
                file.close()  # or Windows would not rename it
            draft.replace(target)
        finally:
            file.close()
    finally:
        if draft.exists():
            draft.unlink(missing_ok=True)
    return True


def _clear_if_dead(draft: Path) -> None:
    with contextlib.suppress(OSError):  # it is alive, gone, or another user's
        if not _HAS_LOCKS:
            draft.unlink()
            return
        with draft.open("r+") as file:
            _lock(file, waits=False)
            draft.unlink()


def _lock(file: IO[str], waits: bool) -> None:
    if _HAS_LOCKS:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)
