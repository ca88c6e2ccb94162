"""A text file, plain or compressed, as bytes and as text."""

import codecs
import hashlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import IO

import pyarrow as pa

from psi_xl.errors import InputError
from psi_xl.sources.population import Event

_SAMPLE_BYTES = 1 << 18
_PLAIN_WORDS = 12
# What Windows saves text in. Korean and Thai are left out, since a little GBK passes for either.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "cp950", "cp932"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
# Python counts these as encodings of text, but no file is saved in them.
_ESCAPES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")
_ARROW_PACKINGS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in (*_ARROW_PACKINGS, ".xz", ".zip")


def unpacked_name(path: Path) -> Path:
    """loans.csv for loans.csv.gz."""
    return path.with_suffix("") if is_packed(path) else path


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _unpack(path) as stream:
            yield stream
    except (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path.name} is truncated, damaged or locked: {error}") from None
    except NotImplementedError:
        raise InputError(f"{path.name} is packed in an unknown way. Unpack it first.") from None


def unpacked_sha256(path: Path) -> bytes:
    digest = hashlib.sha256()
    with open_bytes(path) as stream:
        while block := stream.read(_SAMPLE_BYTES):
            digest.update(block)
    return digest.digest()


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """The file's lines, with their own line ends and without a byte order mark."""
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    with open_bytes(path) as stream:
        try:
            yield io.TextIOWrapper(stream, codec, newline="")
        except UnicodeError as error:
            raise wrong_encoding(path, encoding, error) from None


def wrong_encoding(path: Path, encoding: str, error: Exception) -> InputError:
    if re.search("end of data|incomplete|truncated", str(error)):
        return InputError(f"{path.name} is truncated: it ends in the middle of a character.")
    return InputError(
        f"{path.name} holds text that is not {encoding}. Name its encoding with --encoding."
    )


def check_last_character(path: Path) -> None:
    """Arrow prints a traceback for a short row of broken UTF-8, as a file that was cut ends in."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 3))
        end = file.read().lstrip(bytes(range(0x80, 0xC0)))
    try:
        end.decode()
    except UnicodeError as error:
        raise wrong_encoding(path, "utf-8", error) from None


def _unpack(path: Path) -> IO[bytes]:
    suffix = path.suffix.lower()
    if suffix == ".xz":
        return lzma.open(path)
    if suffix != ".zip":
        stream: IO[bytes] = pa.input_stream(str(path), _ARROW_PACKINGS.get(suffix))
        return stream
    with zipfile.ZipFile(path) as archive:
        files = [f for f in archive.infolist() if not f.is_dir() and "__MACOSX" not in f.filename]
        if len(files) != 1:
            raise InputError(f"{path.name} holds {len(files)} files. Unpack it and name the data.")
        if files[0].flag_bits & 1:
            raise InputError(f"{path.name} is password-protected. Unpack it first.")
        return archive.open(files[0])


def check_encoding(name: str) -> None:
    try:
        # This refuses rot13, base64 and the other codecs that are not for text.
        "a".encode(name)
        is_known = codecs.lookup(name).name not in _ESCAPES
    except (LookupError, ValueError):
        is_known = False
    if not is_known:
        raise InputError(f"encoding {name!r} is unknown. Try utf-8, gbk or cp1252.")


def encoding_of(path: Path, named: str | None) -> tuple[str, list[Event]]:
    """The file's encoding, and a notice if that is a guess other than UTF-8."""
    encoding = codecs.lookup(named or _detect_encoding(path)).name
    if named or encoding.startswith("utf-8"):
        return encoding, []
    return encoding, [Event("encoding", {"file": path.name, "encoding": encoding})]


def _detect_encoding(path: Path) -> str:
    with open_bytes(path) as stream:
        for block in iter(partial(stream.read, _SAMPLE_BYTES), b""):
            is_wide = block.count(b"\0", 0, 64) > 8 or block[:2] in (b"\xff\xfe", b"\xfe\xff")
            if is_wide or not block.isascii():
                import chardet

                sample = block if is_wide else _words(block + stream.read(_SAMPLE_BYTES))
                return chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    return "utf-8"


def _words(text: bytes) -> bytes:
    """The fields that are not ASCII, once each. Digits and repeats only mislead chardet."""
    fields = dict.fromkeys(re.split(rb"[,;\t\r\n]", text))
    words = b"\n".join(field for field in fields if not field.isascii())
    letters, high, accents = (
        len(re.findall(pattern, words))
        for pattern in (
            rb"[A-Za-z]",
            rb"[\x80-\xff]",
            rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])",
        )
    )
    if letters <= 2 * high or not accents:
        return words
    # A few accents tell the Latin code pages apart only beside some plain words.
    plain = [field for field in fields if field.replace(b"_", b"").isalpha()]
    return b" ".join([*islice(cycle(plain), _PLAIN_WORDS), *words.split(b"\n"), b""])
