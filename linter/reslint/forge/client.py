"""JSON over HTTP with a token, which goes to one address only and into no message."""

import json
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib import request
from urllib.parse import urljoin, urlsplit

from reslint import __version__
from reslint.errors import InputError
from reslint.forge.destination import TOKEN_NEEDS, Destination

Json = dict[str, Any]

_TIMEOUT_SECONDS = 30
_MOST_ATTEMPTS = 6
_MOST_PAGES = 1000
_MOST_BYTES = 64 << 20
#: What GitHub asks for when a secondary rate limit names no time; longer each time it recurs.
_UNSTATED_SECONDS = 60
_NEXT_LINK = re.compile(r'<[^>?]*\?([^>#]*)>\s*;\s*rel="?next\b')


class Refused(InputError):
    """The server answered, and not with success."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Waited(Exception):
    """A write was not carried out, and its wait is over. What it rests on may have changed."""


class _Answer(NamedTuple):
    status: int
    headers: Message
    #: None if it is not JSON.
    data: Any
    #: The server's message, without the token.
    said: str

    @property
    def is_rate_limited(self) -> bool:
        """GitHub answers 403 both to a token that may not post and to one that posts too often."""
        is_spent = self.headers.get("X-RateLimit-Remaining") == "0"
        is_told = "Retry-After" in self.headers or "rate limit" in self.said.lower()
        return self.status == 429 or (self.status == 403 and (is_spent or is_told))

    def seconds_to_wait(self, attempt: int) -> float:
        after = self.headers.get("Retry-After", "").strip()
        if after.isdecimal():
            return float(after)
        # Until a stated moment is at least a second, since the two clocks may differ.
        if date := parsedate_tz(after):
            return max(mktime_tz(date) - time.time(), 1)
        for prefix in ("X-RateLimit", "RateLimit"):
            reset = self.headers.get(f"{prefix}-Reset", "")
            if self.headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
                return max(float(reset) - time.time(), 1)
        return float(2**attempt * (_UNSTATED_SECONDS if self.is_rate_limited else 1))


class Client:
    """Calls one forge's API, and waits out its rate limits."""

    def __init__(self, to: Destination, patience: float, tell: Callable[[str], None]) -> None:
        """`patience` is how many seconds may be spent waiting, in all."""
        self.to = to
        self.tell = tell
        self._patience = patience
        self._host = urlsplit(to.api_url).netloc
        self._headers = {
            "User-Agent": f"reslint/{__version__}",
            "Content-Type": "application/json",
            **_credentials(to),
        }
        # Without urllib's handler of redirects, which would take the token to any host.
        self._opener = request.OpenerDirector()
        secure = request.HTTPSHandler(context=_trust(to.ca_file))
        for handler in (request.ProxyHandler(), request.HTTPHandler(), secure):
            self._opener.add_handler(handler)

    def call(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Json:
        """`path` leads from the API's address."""
        data = self._ask(method, path, body).data
        if not isinstance(data, dict):
            raise self.unexpected(path)
        return data

    def write_once(self, method: str, path: str, body: Mapping[str, Any], attempt: int) -> None:
        """Raises Waited in place of trying again. `attempt` counts from 0."""
        if not isinstance(self._ask(method, path, body, only_attempt=attempt).data, dict):
            raise self.unexpected(path)

    def pages(self, path: str, query: str) -> Iterator[Json]:
        """Every item of a list."""
        for _ in range(_MOST_PAGES):
            _, headers, items, _ = self._ask("GET", f"{path}?{query}", None)
            if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
                raise self.unexpected(path)
            yield from items
            following = _next_query(headers, query)
            if following is None:
                return
            query = following
        raise InputError(f"{self._host} has more than {_MOST_PAGES} pages of {path}")

    def unexpected(self, path: str) -> InputError:
        return InputError(f"{self._host} did not answer {path} as its API does; check --api-url")

    def _ask(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None,
        only_attempt: int | None = None,
    ) -> _Answer:
        url = urljoin(f"{self.to.api_url}/", path)
        for attempt in range(only_attempt or 0, _MOST_ATTEMPTS):
            answer = status, headers, *_ = self._send(method, url, body)
            if 200 <= status < 300:
                return answer
            if status in (301, 302, 307, 308):
                url = self._redirected(url, headers)
                continue
            if answer.is_rate_limited:
                self._wait("is limiting requests", answer, attempt)
            # A POST that failed on the way back may have been carried out.
            elif status in (502, 503, 504) and method != "POST":
                self._wait("is unavailable", answer, attempt)
            else:
                raise self._refusal(f"{method} {path.partition('?')[0]}", answer)
            if only_attempt is not None:
                raise Waited
        raise InputError(f"{self._host} redirected {_MOST_ATTEMPTS} times; check --api-url")

    def _send(self, method: str, url: str, body: Mapping[str, Any] | None) -> _Answer:
        content = None if body is None else json.dumps(body).encode()
        try:
            asked = request.Request(url, content, self._headers, method=method)
            with self._opener.open(asked, timeout=_TIMEOUT_SECONDS) as response:
                status, headers = response.status, response.headers
                received = response.read(_MOST_BYTES)
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            is_untrusted = isinstance(cause, ssl.SSLCertVerificationError)
            remedy = "; name its authority's certificate in SSL_CERT_FILE" if is_untrusted else ""
            said = self._without_token(str(cause))
            raise InputError(f"cannot reach {self._host}: {said}{remedy}") from None
        try:
            data = json.loads(received)
        except (ValueError, RecursionError):
            data = None
        message = dig(data, "message") or dig(data, "error") or ""
        said = " ".join(self._without_token(str(message)).split())[:300]
        return _Answer(status, headers, data, said)

    def _redirected(self, url: str, headers: Message) -> str:
        """A renamed repository redirects within the API."""
        location = headers.get("Location", "")
        if location.startswith("/") and not location.startswith("//"):
            location = "{}://{}{}".format(*urlsplit(url)[:2], location)
        if not location.startswith(f"{self.to.api_url}/"):
            raise InputError(
                f"{self._host} redirects away from {self.to.api_url}, and the token is sent "
                "nowhere else; give the API's own address with --api-url"
            )
        return location

    def _wait(self, state: str, answer: _Answer, attempt: int) -> None:
        seconds = answer.seconds_to_wait(attempt)
        situation = f"{self._host} {state} ({answer.status})"
        if attempt == _MOST_ATTEMPTS - 1:
            raise InputError(f"{situation} after {_MOST_ATTEMPTS} attempts; run the job later")
        if seconds > self._patience:
            raise InputError(
                f"{situation} for another {seconds:.0f} s; run the job later, or raise --max-wait"
            )
        self._patience -= seconds
        self.tell(f"{situation}; waiting {seconds:.0f} s")
        time.sleep(seconds)

    def _refusal(self, asked: str, answer: _Answer) -> Refused:
        needs = TOKEN_NEEDS[self.to.forge]
        remedy = {
            401: f"; the token is wrong or has expired: use {needs}",
            403: f"; use {needs}",
            404: f"; check the project and the number, and that you use {needs}",
        }.get(answer.status, "")
        said = f"{answer.status} {answer.said.removeprefix(f'{answer.status} ')}".strip()
        return Refused(f"{self._host} refused {asked} ({said}){remedy}", answer.status)

    def _without_token(self, text: str) -> str:
        return text.replace(self.to.token, "[token]")


def _credentials(to: Destination) -> dict[str, str]:
    if to.forge == "gitlab":
        return {"PRIVATE-TOKEN": to.token, "Accept": "application/json"}
    return {"Authorization": f"Bearer {to.token}", "Accept": "application/vnd.github+json"}


def _trust(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise InputError(f"cannot use CI_SERVER_TLS_CA_FILE, {ca_file}: {error.strerror}") from None
    return context


def _next_query(headers: Message, query: str) -> str | None:
    """Of a link only the query is used: behind a proxy, its host is often another."""
    if link := _NEXT_LINK.search(", ".join(headers.get_all("Link", []))):
        return link[1]
    page = headers.get("X-Next-Page", "").strip()
    return f"{query.partition('&page=')[0]}&page={page}" if page.isdecimal() else None


def dig(data: Any, *keys: str) -> Any:
    """None where the way ends early, as it does for the note of a deleted user."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
