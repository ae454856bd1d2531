"""The RocksDB folder: locking, opening, and errors that name their cause."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rocksdict
from rocksdict import AccessType, Options, Rdict, WriteBatch, WriteOptions

from ..errors import SocinfError, StateError

DEFAULT = "default"


def _options() -> Options:
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_compression_type(rocksdict.DBCompressionType.none())  # most of it is hashes
    options.set_write_buffer_size(16 << 20)
    options.set_max_total_wal_size(16 << 20)  # or the log would outweigh a small store
    options.set_keep_log_file_num(2)
    options.set_max_log_file_size(1 << 20)
    options.set_max_manifest_file_size(1 << 20)
    # The default would drop everything behind a damaged record in the log, and say nothing.
    options.set_wal_recovery_mode(rocksdict.DBRecoveryMode.tolerate_corrupted_tail_records())
    return options


class Database:
    """It opens read-only, so that state which is then refused stays untouched."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._families: dict[str, Rdict] = {}
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._lock = os.open(folder, os.O_RDONLY)
        except OSError as error:
            raise StateError(f"can't use {folder} as the state folder: {error.strerror}.") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise StateError(
                f"the state folder {folder} is locked: another socinf is using it. "
                "Stop that one, or name another folder."
            ) from None

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (SocinfError, MemoryError):
            raise
        except Exception as error:  # rocksdict raises nothing more specific
            raise StateError(
                f"the state in {self.folder} is corrupt ({error}) and was left as it is. "
                "Restore it from a backup, or move it aside and send the events again."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if type(error) is not Exception:
                raise
            raise StateError(
                f"can't write to the state folder {self.folder} ({error}). All that was committed is intact: "
                "free disk space or mend the folder's permissions, then start again."
            ) from None

    def open(self, *, writable: bool) -> None:
        self._close_families()
        path = str(self.folder)
        if (self.folder / "CURRENT").exists():
            names = Rdict.list_cf(path, _options())
        elif any(self.folder.glob("[0-9]*.sst")) or any(self.folder.glob("[0-9]*.log")):
            raise ValueError("its CURRENT file is missing")
        elif writable:
            names = [DEFAULT]
        else:
            return
        access = AccessType.read_write() if writable else AccessType.read_only()
        root = Rdict(path, _options(), {name: _options() for name in names}, access)
        self._families = {name: root.get_column_family(name) for name in names} | {DEFAULT: root}

    @property
    def families(self) -> list[str]:
        return list(self._families)

    def create(self, family: str) -> None:
        if family not in self._families:
            self._families[family] = self._families[DEFAULT].create_column_family(family, _options())

    def drop(self, family: str) -> None:
        del self._families[family]
        self._families[DEFAULT].drop_column_family(family)

    def get(self, family: str, key: bytes) -> Any:
        return self._families[family].get(key) if family in self._families else None

    def scan(self, family: str, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        if family not in self._families:
            return
        options: Any = rocksdict.ReadOptions()  # rocksdict's type stubs are wrong about both kinds of options
        options.fill_cache(False)
        cursor = self._families[family].iter(options)
        try:
            cursor.seek(prefix + start)
            while cursor.valid() and (key := cursor.key()).startswith(prefix):
                yield key, cursor.value()
                cursor.next()
            cursor.status()  # a damaged block ends the scan quietly, and shows only here
        finally:
            del cursor  # it would keep the database open for as long as a traceback lives

    def write(self, changes: list[tuple[str, bytes, bytes | None]], *, durable: bool = True) -> None:
        """All of these puts and deletes, or none. What is not `durable` is so only after `flush`."""
        batch = WriteBatch(raw_mode=True)
        options: Any = WriteOptions()
        options.sync, options.disable_wal = durable, not durable
        root = self._families[DEFAULT]
        for family, key, value in changes:
            if value is None:
                batch.delete(key, root.get_column_family_handle(family))
            else:
                batch.put(key, value, root.get_column_family_handle(family))
        root.write(batch, options)

    def flush(self, family: str) -> None:
        self._families[family].flush()

    def compact(self, family: str, first: bytes | None = None, last: bytes | None = None) -> None:
        """Make deleted and overwritten values leave the disk."""
        self._families[family].compact_range(first, last)

    def close(self) -> None:
        self._close_families()
        os.close(self._lock)

    def _close_families(self) -> None:
        # Dropping the handles closes it. `Rdict.close` would flush first, which fails when read-only or full.
        self._families.clear()
