"""Keeps a run from contacting a host whose name an editor's user may still be typing.

On the way to `charts.example.com` lies `charts.example.co`, which is someone else's, and would get
any password in the address.
"""

import re

from reslint.errors import FetchError
from reslint.read.paths import content_of
from reslint.read.root import RootFolder


def require_saved_host(root: RootFolder, address: str) -> None:
    """Raise FetchError if an unsaved edit has brought the address's host into a file."""
    if not root.unsaved:
        return
    host = address.split("://", 1)[-1].partition("/")[0].rpartition("@")[2]
    whole = rb"(?<![\w.-])%s(?![\w.:-])" % re.escape(host.encode(errors="replace"))
    for path, text in root.unsaved.items():
        if host and re.search(whole, text) and not re.search(whole, content_of(path)):
            raise FetchError(
                f"nothing is fetched from a new host until {root.relpath(path)} is saved"
            )
