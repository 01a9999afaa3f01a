"""Fetches linked images, many at once, and only from the public internet."""

import asyncio
import ipaddress
import socket
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import IO, Any

import aiohttp
from cachetools import TTLCache

from moodtide.inference.images import BadImage, Pixels
from moodtide.schemas import limits

Network = ipaddress.IPv4Network | ipaddress.IPv6Network
Decoder = Callable[[bytes], Pixels]
AT_ONCE, REDIRECTS = 128, 5
_CACHED, _CACHE_SECONDS = 256, 300
_NAT64, _GLOBAL_V6 = ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("2000::/3")
_PROTOCOL_USE = ipaddress.ip_network("192.0.0.0/24")  # older Pythons take most of it for public


def is_public(host: str) -> bool:
    """An IPv6 address that carries an IPv4 one is judged by that."""
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        return address.is_global and address in _GLOBAL_V6
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_USE


class Fetcher:
    """`allowed` are networks that may be reached though they are not public."""

    def __init__(self, allowed: Sequence[Network], seconds: float, decoders: int) -> None:
        self._allowed, self._seconds = allowed, seconds
        self._cache: TTLCache[tuple[str, Decoder], Future[Pixels]] = TTLCache(
            _CACHED, _CACHE_SECONDS
        )
        self._lock, self._slots = threading.Lock(), asyncio.Semaphore(AT_ONCE)
        self._decoders = ThreadPoolExecutor(decoders)

    def start(self, link: str, decode: Decoder) -> Future[Pixels]:
        """Its result raises `BadImage` if there is none."""
        with self._lock:
            if not (future := self._cache.get((link, decode))):
                future = asyncio.run_coroutine_threadsafe(self._load(link, decode), _loop())
                self._cache[link, decode] = future
            return future

    async def _load(self, link: str, decode: Decoder) -> Pixels:
        if (
            not link.lower().startswith(("http://", "https://"))
            or len(link) > limits.URL_CHARACTERS
        ):
            raise BadImage(
                f"only http(s) links of up to {limits.URL_CHARACTERS:,} characters are fetched"
            )
        async with self._slots:
            with tempfile.SpooledTemporaryFile(2**19) as file:
                try:
                    await self._download(link, file)
                except TimeoutError:
                    raise BadImage(f"it did not arrive within {self._seconds:g} s") from None
                except aiohttp.ClientResponseError as error:
                    looped = isinstance(error, aiohttp.TooManyRedirects)
                    why = "redirects too often" if looped else f"gave HTTP {error.status}"
                    raise BadImage(f"its link {why}") from None
                except (aiohttp.ClientError, OSError, ValueError) as error:
                    cause = getattr(error, "os_error", error)
                    why = getattr(cause, "strerror", None) or type(cause).__name__
                    raise BadImage(f"it cannot be fetched ({why})") from None
                file.seek(0)
                return await asyncio.wrap_future(self._decoders.submit(lambda: decode(file.read())))

    async def _download(self, link: str, file: IO[bytes]) -> None:
        """With no proxy and no cookies. The time limit covers every redirect and every byte."""
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(socket_factory=self._socket),
                timeout=aiohttp.ClientTimeout(self._seconds, ceil_threshold=3600),
                headers={
                    "User-Agent": "Moodtide",
                    "Accept": "image/*",
                    "Accept-Encoding": "identity",
                },
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
            ) as session,
            session.get(link, max_redirects=REDIRECTS + 1, raise_for_status=True) as answer,
        ):
            async for chunk in answer.content.iter_chunked(2**16):
                file.write(chunk)
                if max(file.tell(), answer.content_length or 0) > limits.IMAGE_BYTES:
                    raise BadImage(f"it is larger than {limits.IMAGE_BYTES >> 20} MB")

    def _socket(self, target: Any) -> socket.socket:
        """aiohttp connects this socket to exactly this address, after any lookup or redirect."""
        family, kind, protocol, _, (host, *_) = target
        if not (is_public(host) or any(ipaddress.ip_address(host) in net for net in self._allowed)):
            raise PermissionError(0, "its link leads to an address that is not public")
        return socket.socket(family, kind, protocol)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(AT_ONCE))  # for looking names up, which may hang
    threading.Thread(target=loop.run_forever, name="links", daemon=True).start()
    return loop
