"""Warns of a record on a network file system, where SQLite's write-ahead log and our locks cannot be relied on."""

from pathlib import Path

_NETWORK_TYPES = frozenset(
    (
        *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs"),
        *("9p", "drvfs", "vboxsf", "ceph", "lustre", "gpfs", "beegfs", "glusterfs", "sshfs", "rclone"),
    )
)


def network_folder_warning(state_dir: Path) -> str | None:
    """Return a warning if the record's folder is on a network file system, or else None."""
    import psutil  # slow to import

    try:
        types = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}  # the last is on top
    except OSError:
        return None
    folder = state_dir.resolve()
    kind = next((types[path] for path in (folder, *folder.parents) if path in types), "")
    if kind.removeprefix("fuse.") not in _NETWORK_TYPES:
        return None
    return (
        f"the repository is on a network file system ({kind}), where the record can be damaged;"
        " work in a clone on a local disk, and reach other machines with HOST:PATH or `remote:`"
    )
