"""What a file holds, whatever it is called."""

import re
from pathlib import Path

from psi_xl.errors import InputError
from psi_xl.sources.readers.common.text import is_packed, open_bytes, unpacked_name

_START_BYTES = 8192
_UNKNOWN = "application/octet-stream"
# chardet knows many formats by their first bytes, but not these.
_BY_SUFFIX = {
    ".xls": "application/vnd.ms-excel",
    ".doc": "application/msword",
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "application/x-pickle"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "application/x-r-data"),
    **dict.fromkeys((".mdb", ".accdb"), "application/x-msaccess"),
    ".orc": "application/x-orc",
    ".avro": "application/avro",
}
# To chardet these are plain text, and a reader of CSV would find columns in them.
_MARKED_UP = {
    "application/jsonl": r'\{ *".*\}[ \t]*[\r\n]+\{ *"',
    "application/json": r'\{\s*["}]|\[\s*([\[\]{"]|[-\d.]+\s*,|\n)',
    "text/html": r"(?is)<(!doctype html|html|head|body|meta|table|div|style)[\s>]",
    "text/xml": r"(?s)<(\?xml|!--|[^\W\d].*(</|/>))",
    "application/rtf": r"\{\\rtf",
}
# A part of a media type, and what people call it.
_WORDS = {
    "pdf": "a PDF document",
    "word": "a Word document",
    "rtf": "an RTF document",
    "opendocument.text": "a text document",
    "presentation": "a presentation",
    "image/": "an image",
    "sqlite": "a SQLite database",
    "msaccess": "an Access database",
    "pickle": "a Python pickle",
    "r-data": "an R data file (RDS or RData)",
    "json": "a JSON document (not JSON Lines)",
    "html": "an HTML page",
    "text/xml": "an XML document",
    _UNKNOWN: "a binary file of an unknown kind",
}


def media_type(path: Path, encoding: str | None) -> str:
    """The media type of what the file holds, once it is unpacked."""
    with open_bytes(path) as stream:
        start = stream.read(_START_BYTES)
    suffix = unpacked_name(path).suffix.lower()
    held, codec = _detect(start)
    if held.startswith("text/") or (held == _UNKNOWN and suffix not in _BY_SUFFIX and encoding):
        text = start.decode(codec, "replace").lstrip("\ufeff \t\r\n")
        kinds = (kind for kind, opening in _MARKED_UP.items() if re.match(opening, text))
        held = next(kinds, "text/plain")
        if held == "application/json" and suffix in (".jsonl", ".ndjson"):
            return "application/jsonl"
        return held if suffix == ".xls" else _BY_SUFFIX.get(suffix, held)
    if is_packed(path) and suffix not in _BY_SUFFIX:
        raise InputError(f"{path.name} holds a file that is not text. Unpack it first.")
    return _BY_SUFFIX.get(suffix, held)


def _detect(start: bytes) -> tuple[str, str]:
    """The media type, and a codec that is good enough to read ASCII with."""
    # Some databases pad text with NULs, which chardet takes for a sign of a binary file.
    if re.match(rb"[^\0-\x08\n]*[,;\t|][^\0-\x08\n]*\n", start):
        start = start.replace(b"\0", b"")
    # Loading chardet takes as long as reading a small file does, and plain ASCII needs none of it.
    if re.fullmatch(rb'[\w",][ -~\t\r\n]*', start):
        return "text/plain", "ascii"
    import chardet

    unicode = ("utf-8", "utf-16", "utf-16-le", "utf-16-be")
    found = chardet.detect(start, include_encodings=unicode, no_match_encoding="utf-8")
    return found["mime_type"] or _UNKNOWN, found["encoding"] or "utf-8"


def in_words(held: str) -> str:
    known = (words for part, words in _WORDS.items() if part in held)
    return next(known, f"a file of the type {held}")
