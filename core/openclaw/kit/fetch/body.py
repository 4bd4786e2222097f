"""Reads a body up to a limit. httpx would unpack each piece whole, however large it became."""

import zlib

import httpx

GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
GZIP_START = b"\x1f\x8b"
BARE_DEFLATE = -zlib.MAX_WBITS


async def read_body(response: httpx.Response, limit: int) -> bytes:
    """It stops once it has more than `limit` bytes. A bad body raises `httpx.DecodingError`."""
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    if any(name in coding for name in (",", "br", "zstd", "compress")):
        raise httpx.DecodingError("it is packed in a way that was not asked for")
    # Servers also write "none" or "utf-8" here, and mean no packing.
    unpacker = _Unpacker() if coding in ("gzip", "x-gzip", "deflate") else None
    body = bytearray()
    async for piece in response.aiter_raw():
        body += unpacker.unpack(piece, limit + 1 - len(body)) if unpacker else piece
        if len(body) > limit:
            return bytes(body)
    if unpacker and not unpacker.is_whole:
        raise httpx.DecodingError("its packed body ends early")
    return bytes(body)


class _Unpacker:
    def __init__(self) -> None:
        self._begun = False
        self._stream = zlib.decompressobj(GZIP_OR_ZLIB)

    @property
    def is_whole(self) -> bool:
        return self._stream.eof or not self._begun

    def unpack(self, piece: bytes, most: int) -> bytes:
        unpacked = b""
        while piece and len(unpacked) < most:
            if self._stream.eof:  # gzip may have several members; anything else is padding
                if not GZIP_START.startswith(piece[:2]):
                    break
                self._stream = zlib.decompressobj(GZIP_OR_ZLIB)
            try:
                unpacked += self._stream.decompress(piece, most - len(unpacked))
                piece = self._stream.unused_data
            except zlib.error:
                if self._begun:
                    raise httpx.DecodingError("its packed body is damaged") from None
                self._stream = zlib.decompressobj(BARE_DEFLATE)  # some servers' "deflate"
            self._begun = True
        return unpacked
