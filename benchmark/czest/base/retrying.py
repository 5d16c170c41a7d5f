"""Web requests that are repeated a few times, and wait as long as the server asks."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from morph_squad import DownloadError
from morph_squad.download import reason

from .addresses import without_secrets

PAUSES_SECONDS = (1, 2, 8, 16, 32)
LONGEST_PAUSE_SECONDS = 300
CONNECT_SECONDS = 15
RESUME = "What was finished is cached: repeat the command to go on."


def is_transient(response: requests.Response) -> bool:
    return response.status_code in (408, 429, 500, *range(502, 600))


class Sender:
    """Sends to one server, from any number of threads. `mask` hides the secrets that an error may repeat."""

    def __init__(self, url: str, mask: Callable[[str], str], timeout: float) -> None:
        self._url, self._mask, self._timeout = url, mask, (min(CONNECT_SECONDS, timeout), timeout)
        self._quiet_until, self._successes = 0.0, 0
        self._was_reached = False

    def send(
        self,
        request: Callable[..., requests.Response],
        should_retry: Callable[[requests.Response], bool] = is_transient,
    ) -> requests.Response:
        """The last response, good or bad. A session's own retries would miss a body that breaks off."""
        # A redirect would take the text and the key to a host that the user did not name.
        request = partial(request, timeout=self._timeout, allow_redirects=False)
        pauses = list(PAUSES_SECONDS)
        while True:
            successes = self._successes
            while (left := self._quiet_until - time.monotonic()) > 0:
                time.sleep(left)
            try:
                response = request()
            except requests.RequestException as error:
                # A malformed address stays so, and one that has never answered is most likely wrong.
                is_absent = isinstance(error, requests.ConnectionError) and not self._was_reached
                if not pauses or isinstance(error, ValueError) or (is_absent and len(pauses) < len(PAUSES_SECONDS) - 1):
                    cause = "the server did not answer in time" if "timed out" in str(error) else reason(error)
                    # Not chained, since the client's own error holds the whole address.
                    raise DownloadError(f"Could not use {self._url}: {self._mask(cause)}. {RESUME}") from None
                time.sleep(pauses.pop(0))
                continue
            self._was_reached = True
            self._successes += response.ok
            if not pauses or not should_retry(response):
                return response
            if (asked := _retry_after(response)) > LONGEST_PAUSE_SECONDS:
                raise DownloadError(f"{self._url} asks for a pause of {asked:,.0f} seconds. {RESUME}")
            self._quiet_until = max(self._quiet_until, time.monotonic() + asked)  # for every thread
            time.sleep(asked or pauses[0])
            # Losing a turn under a rate limit is no failure, as long as other requests get through.
            if response.status_code != 429 or self._successes == successes:
                del pauses[0]

    def excerpt(self, response: requests.Response) -> str:
        return repr(" ".join(self._mask(response.text).split())[:300])

    def refusal(self, response: requests.Response, advice: str) -> DownloadError:
        """The error for a response that is not 200. `advice` is for one that would come again."""
        start = f"{self._url} answered HTTP {response.status_code}"
        if response.is_redirect:
            location = without_secrets(self._mask(response.headers["Location"].partition("?")[0]))
            return DownloadError(f"{start} and points to {location!r}. To send the text there, name that address.")
        return DownloadError(f"{start}: {self.excerpt(response)}. {RESUME if is_transient(response) else advice}")


def _retry_after(response: requests.Response) -> float:
    """The header's seconds, which may be a fraction or a date, or 0."""
    header = response.headers.get("Retry-After", "0")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(InvalidHeader):
        return Retry().parse_retry_after(header)
    return 0.0
