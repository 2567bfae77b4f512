"""Choosing SQLite's journal mode. WAL needs shared memory, which network file systems lack."""

from pathlib import Path

import psutil

NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "afs", "9p"),
    *("lustre", "gpfs", "beegfs", "ceph", "glusterfs", "sshfs", "ceph-fuse"),
}


def is_on_network_file_system(path: Path) -> bool:
    path = path.resolve()
    # Windows resolves a mapped drive to its UNC path.
    if path.drive.startswith("\\\\"):
        return True
    # Of several mounts on one directory, the last is visible.
    type_by_mount = {
        Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)
    }
    mount_type = next((type_by_mount[e] for e in (path, *path.parents) if e in type_by_mount), "")
    return mount_type.removeprefix("fuse.") in NETWORK_FILE_SYSTEMS


def get_journal_mode(database_path: Path) -> str:
    return "TRUNCATE" if is_on_network_file_system(database_path) else "WAL"


def build_pragmas(database_path: Path, *, durable: bool) -> str:
    """Return the statements that set up a connection. With `durable`, each commit is on disk."""
    statements = [
        # macOS's fsync leaves data in the drive's cache. Other systems ignore fullfsync.
        "PRAGMA fullfsync=ON",
        f"PRAGMA journal_mode={get_journal_mode(database_path)}",
        f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}",
    ]
    return "; ".join(statements)
