"""The hidden first line by which a later run knows a note. Anyone can copy it: check the author."""

from hashlib import sha256


def note_marker(key: str | None) -> str:
    return f"<!-- reslint note {_hashed(key or '')} -->"


def thread_prefix(key: str | None) -> str:
    return f"<!-- reslint thread {_hashed(key or '')} "


def thread_marker(key: str | None, fingerprint: str) -> str:
    return f"{thread_prefix(key)}{_hashed(fingerprint)} -->"


def marker_of(body: object) -> str:
    """A note that was edited in a browser has CRLF line ends."""
    return body.partition("\n")[0].strip() if isinstance(body, str) else ""


def _hashed(text: str) -> str:
    """So that no text can close the comment."""
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
