"""HTTP requests to one address, and to paths below it."""

import asyncio
import os
import platform
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from io import BytesIO
from math import inf
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from noworse.errors import InputError
from noworse.files.text import MOST_RECORD_BYTES
from noworse.records.secrets import Redactor, public_url, url_secrets
from noworse.targets.http_errors import http_error
from noworse.targets.protocol import CallError, Failure

if TYPE_CHECKING:
    from aiohttp import ClientSession
    from yarl import URL

IsAnswer = Callable[[int, bytes], bool]
"""Picks the error replies that are really a case's outcome."""
_Headers = Mapping[str, str] | None
_SECONDS_FOR_A_TRANSFER = 1800
_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def checked_url(url: str, what: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.geturl()
    except ValueError:
        pass
    raise InputError(f"{what} is not an address. Write it as in http://127.0.0.1:8080/v1.")


def host_of(url: str) -> str:
    return urlsplit(public_url(url)).netloc


class Connection:
    """Calling it POSTs a request to its address."""

    def __init__(
        self,
        session: "ClientSession",
        address: "URL",
        *,
        place: str,
        redactor: Redactor,
        is_answer: IsAnswer,
    ) -> None:
        self._session, self._address, self._place = session, address, place
        self._redactor, self._is_answer = redactor, is_answer

    def __call__(self, request: bytes) -> Awaitable[bytes]:
        return self._exchange(self._address, request, MOST_RECORD_BYTES)

    async def at(
        self, path: str, body: bytes | None = None, query: Mapping[str, str] | None = None
    ) -> bytes:
        """POST a body of any size to a path below the address, or else GET it."""
        return await self._transfer(path, query or {}, None if body is None else BytesIO(body))

    async def upload(self, path: str, fields: Mapping[str, str], name: str, file: bytes) -> bytes:
        from aiohttp import FormData

        form = FormData(fields)
        form.add_field("file", BytesIO(file), filename=name)
        payload = form()
        return await self._transfer(path, {}, payload, {"content-type": payload.content_type})

    async def _transfer(
        self, path: str, query: Mapping[str, str], body: Any, headers: _Headers = None
    ) -> bytes:
        whole = self._address.raw_path.rstrip("/") + path
        url = self._address.with_path(whole, encoded=True, keep_query=True).update_query(query)
        try:
            async with asyncio.timeout(_SECONDS_FOR_A_TRANSFER):
                return await self._exchange(url, body, inf, headers)
        except TimeoutError:
            raise CallError(f"{self._place} took too long", Failure.PASSING) from None

    async def _exchange(
        self, url: "URL", body: Any, most_bytes: float, headers: _Headers = None
    ) -> bytes:
        import aiohttp

        method, place = "GET" if body is None else "POST", self._place
        try:
            # A redirect could take the key and the cases to a host that the suite does not name.
            async with self._session.request(
                method, url, data=body, headers=headers, allow_redirects=False
            ) as response:
                chunks, size = [], 0
                while chunk := await response.content.readany():
                    chunks.append(chunk)
                    if (size := size + len(chunk)) > most_bytes:
                        raise CallError("The reply is over the limit of 64 MB", Failure.THIS_CASE)
        except aiohttp.ClientSSLError as error:
            cause = self._redactor.text(str(error.__cause__ or error))
            raise CallError(
                f"No secure connection to {place}: {cause}. For a private authority, "
                "set SSL_CERT_FILE to its certificate.",
                Failure.EVERY_CASE,
            ) from None
        except (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError):
            raise CallError(
                f"Cannot connect to {place}. Check that the server is up, and its address.",
                Failure.UNREACHABLE,
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise CallError(
                f"The connection to {place} broke ({type(error).__name__})", Failure.PASSING
            ) from None
        reply = self._redactor.data(b"".join(chunks))
        if 200 <= response.status < 300 or self._is_answer(response.status, reply):
            return reply
        raise http_error(response.status, response.headers, reply)


@asynccontextmanager
async def connecting(
    url: str, headers: Mapping[str, str], *, secrets: Iterable[str], is_answer: IsAnswer
) -> AsyncIterator[Connection]:
    import aiohttp
    from yarl import URL

    # aiohttp's own trust_env would look the proxy up again for every call.
    proxies = {} if proxy_bypass(host_of(url)) else getproxies()
    proxy = proxies.get(urlsplit(url).scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    if proxy and proxy.lower().startswith("socks"):
        raise InputError(
            f"The proxy {host_of(proxy)} speaks SOCKS, which noworse does not. Set HTTPS_PROXY and "
            f"HTTP_PROXY to an http:// proxy, or add {urlsplit(url).hostname} to NO_PROXY."
        )
    redactor = Redactor([*secrets, *url_secrets(url), *url_secrets(proxy or "")])
    place = host_of(url) + (f" through the proxy {host_of(proxy)}" if proxy else "")
    address = URL(url)

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            limit=0, ssl=_trusted() if address.scheme == "https" else True
        ),
        headers={"content-type": "application/json", "user-agent": "noworse", **headers},
        proxy=proxy,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None),
    ) as session:
        yield Connection(session, address, place=place, redactor=redactor, is_answer=is_answer)


def _trusted() -> ssl.SSLContext:
    import truststore

    # As the vendors' SDKs do: `ssl` does not read the keychain, but on Linux it reads all there is.
    context = (
        truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if platform.system() in ("Darwin", "Windows")
        else ssl.create_default_context()
    )
    for variable in _BUNDLE_VARIABLES:
        if bundle := os.environ.get(variable):
            try:
                context.load_verify_locations(bundle)
            except OSError:
                raise InputError(
                    f"{variable} names {bundle}, which holds no certificates."
                ) from None
    return context
