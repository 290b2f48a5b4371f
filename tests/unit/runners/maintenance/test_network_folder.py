"""The warning of a record on a network file system, given a table of mounts."""

from pathlib import Path
from types import SimpleNamespace

import psutil

from runners.maintenance.network_folder import network_folder_warning


def test_the_nearest_mount_decides(monkeypatch):
    types = {"/": "ext4", "/nas": "nfs4", "/nas/local": "xfs", "/far": "fuse.sshfs"}
    mounts = [SimpleNamespace(mountpoint=path, fstype=kind) for path, kind in types.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    warned = [name for name in (*types, "/nasty") if network_folder_warning(Path(name, "shop/.git/loop-tui"))]
    assert warned == ["/nas", "/far"]
