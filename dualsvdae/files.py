"""Where the project keeps its files, and how it writes them."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dualsvdae.errors import StorageError


def home() -> Path:
    """The folder for downloads and saved runs."""
    return Path(os.environ.get("DUALSVDAE_HOME") or Path.home() / ".dualsvdae")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path for a file or folder, which takes the name `path` only once it is whole."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must not be replaced
        yield path
        return
    path = path.resolve() if path.is_symlink() else path
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        for written in draft.rglob("*") if draft.is_dir() else [draft]:
            if written.is_file():
                with written.open("rb+") as file:
                    os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, draft)  # a private file stays private
        draft.replace(path)
    except OSError as error:
        raise StorageError(
            f"Could not write {path}: {error.strerror or error}. Free some disk space or choose a folder "
            "that you can write to, then try again. Earlier files are unchanged."
        ) from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()
