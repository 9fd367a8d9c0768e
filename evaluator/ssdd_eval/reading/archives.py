"""Opens a gzip or zip file within the limits, and sets aside what cannot be predictions."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..errors import Refusal
from .limits import MAX_BYTES, check_size
from .wording import quote

# How each kind of file starts.
GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")  # the second is an empty one
OTHER_ARCHIVE = re.compile(rb"Rar!|7z\xbc\xaf|\xfd7zXZ|BZh\d|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]", re.DOTALL)
PICKLE = re.compile(rb"\x80[\x02-\x05]|\(lp\d|\(dp\d|\x93NUMPY")
PNG = b"\x89PNG\r\n\x1a\n"
# Folders, hidden files, what macOS adds, and files of kinds that hold no predictions.
CLUTTER = re.compile(
    r"(^|/)(__MACOSX/|\.(?!\.?/))|/$|\.(jpe?g|bmp|tiff?|webp|onnx|safetensors|xlsx|docx|pdf)$",
    re.IGNORECASE,
)
PICKLE_SUFFIXES = (".pkl", ".pickle", ".pth", ".pt", ".ckpt", ".npy", ".npz")
ENCRYPTED = 1  # a bit of a zip entry's flags


class Member(NamedTuple):
    name: str  # empty unless it came from a zip
    data: bytes

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def is_blank(self) -> bool:
        return not self.data or self.data.isspace()  # `strip` would copy the file

    def where(self, part: str) -> str:
        """Names a part of the file, such as "Line 8", for a message."""
        return f"{part} of {quote(self.name)}" if self.name else part


def is_clutter(name: str) -> bool:
    return CLUTTER.search(name) is not None


def is_png_name(name: str) -> bool:
    return name.lower().endswith(".png")


def is_pickle(member: Member) -> bool:
    return member.name.lower().endswith(PICKLE_SUFFIXES) or PICKLE.match(member.data) is not None


def zip_files(files: Iterable[tuple[str, bytes]]) -> bytes:
    """The same files always give the same bytes, so that a retried upload is recognised."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files:
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def unpack_pngs(data: bytes, max_members: int) -> list[Member]:
    """The PNG files of a zip, or the file itself if it is one."""
    if data.startswith(ZIP):
        return _unzip(data, max_members, is_png_name)
    return [member for member in unpack(data, max_members) if member.data.startswith(PNG)]


def unpack(data: bytes, max_members: int) -> list[Member]:
    """The files that may hold detections. A zip's images are not opened, and do not count to its size."""
    if OTHER_ARCHIVE.match(data):
        raise Refusal("This kind of archive (rar, 7z, tar and the like) is not read. Use zip or gzip.")
    if data.startswith(GZIP):
        members = [Member("", _gunzip(data))]
    elif data.startswith(ZIP):
        members = _unzip(data, max_members, lambda name: not is_png_name(name))
    else:
        members = [Member("", data)]
    for member in members:
        if member.data.startswith((GZIP, *ZIP)) or OTHER_ARCHIVE.match(member.data):
            inner = f"the archive {quote(member.name)}" if member.name else "a tar or other archive"
            raise Refusal(f"The archive holds {inner}. Unpack it, and zip or gzip the predictions once.")
    return [Member(name, data.removeprefix(codecs.BOM_UTF8)) for name, data in members]


def _gunzip(data: bytes) -> bytes:
    stream = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)  # 16 asks for the gzip format
    try:
        content = stream.decompress(data, MAX_BYTES + 1)
    except zlib.error as error:
        raise Refusal(f"The gzip file is damaged ({error}). Compress it again.") from None
    check_size(len(content), "Once decompressed, the file")
    if not stream.eof:
        raise Refusal("The gzip file is truncated. Compress or copy it again.")
    if stream.unused_data.strip(b"\0"):
        raise Refusal("The gzip file holds several streams. Decompress it, and gzip it in one go.")
    return content


def _unzip(data: bytes, max_members: int, is_wanted: Callable[[str], bool]) -> list[Member]:
    # Counted by signature, since merely listing a million members would take many seconds.
    if data.count(b"PK\x01\x02") > max_members:
        raise Refusal(f"The archive is over the limit of {max_members:,} members. Zip only the predictions.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            named = [(entry.filename.replace("\\", "/"), entry) for entry in archive.infolist()]
            if len({entry.header_offset for _, entry in named}) < len(named):  # zipfile would only warn
                raise zipfile.BadZipFile("two members lie at one place")
            wanted = [(name, entry) for name, entry in named if is_wanted(name) and not is_clutter(name)]
            # A pickle is listed, so that a refusal can name it, but is never opened.
            opened = [entry for name, entry in wanted if not name.lower().endswith(PICKLE_SUFFIXES)]
            check_size(sum(entry.file_size for entry in opened), "Once unzipped, the file")
            check_size(sum(entry.compress_size for entry in opened))  # members can be made to overlap
            contents = {entry: _extract(archive, entry) for entry in opened}
            return [Member(name, contents.get(entry, b"")) for name, entry in wanted]
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
        OverflowError,
        NotImplementedError,
    ) as error:
        raise Refusal(f"The zip file is damaged or truncated ({quote(str(error))}). Zip it again.") from None


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & ENCRYPTED:
        raise Refusal(f"{quote(entry.filename)} is encrypted. Zip it again without a password.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack unbounded
        raise Refusal(f"{quote(entry.filename)} is not compressed with deflate, zip's usual method.")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)
