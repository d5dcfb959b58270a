"""A packaged chart's files, in memory. Many runs meet no package, and do without `tarfile`."""

import io
import zlib
from collections.abc import Mapping
from functools import lru_cache

from reslint.read import limits


def pack(folder: str, files: Mapping[str, bytes]) -> bytes:
    import tarfile

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def unpack(package: bytes) -> dict[str, bytes]:
    """Without the folder that holds everything. The caller may change the result."""
    return dict(_files_in(package))


@lru_cache(maxsize=16)
def _files_in(package: bytes) -> Mapping[str, bytes]:
    import tarfile

    files, size = {}, 0
    try:
        with tarfile.open(fileobj=io.BytesIO(package), mode="r:gz") as archive:
            for member in archive:
                if (size := size + member.size + tarfile.BLOCKSIZE) > limits.MAX_BYTES:
                    return {}
                if member.isfile() and (file := archive.extractfile(member)):
                    files[member.name.partition("/")[2]] = file.read()
    except (tarfile.TarError, zlib.error, OSError, EOFError):
        return {}
    return files
