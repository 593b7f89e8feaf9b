"""The container: an uncompressed zip of a JSON header and arrays, sealed with a checksum."""

import hashlib
import io
import json
import math
import os
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

_HEADER = "header.json"
_SEAL_LENGTH = 64
_READ_SIZE = 2**20


def _seal_of(file: IO[bytes], size: int) -> bytes:
    """The checksum of all but the end of the file, where the file is left."""
    digest = hashlib.sha256()
    file.seek(0)
    for start in range(0, size - _SEAL_LENGTH, _READ_SIZE):
        digest.update(file.read(min(_READ_SIZE, size - _SEAL_LENGTH - start)))
    return digest.hexdigest().encode()


def stated_seal(file: IO[bytes]) -> bytes:
    """The checksum that the file ends in, unchecked."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _SEAL_LENGTH))
    return file.read()


def encode(header: Header) -> bytes:
    """Not with escapes, which would join two lone surrogates into another label."""
    return json.dumps(header, ensure_ascii=False).encode(errors="surrogatepass")


def write(file: IO[bytes], header: Header, arrays: Arrays) -> None:
    """The file is empty, and can also be read."""
    # A bare ZipInfo has a fixed date, so equal policies give equal files.
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = bytes(_SEAL_LENGTH)
        archive.writestr(zipfile.ZipInfo(_HEADER), encode(header))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
    file.write(_seal_of(file, file.seek(0, os.SEEK_END)))


def _parse_array(data: bytes) -> NDArray[Any]:
    """A view of the data, so a false shape allocates nothing."""
    stream = io.BytesIO(data)
    if npy.read_magic(stream) != (1, 0):
        raise ValueError("an array is not in version 1.0 of the .npy format")
    shape, fortran_order, dtype = npy.read_array_header_1_0(stream)
    if fortran_order or dtype.str[1:] not in ("f8", "i8"):
        raise ValueError(f"an array holds {dtype}, or is in Fortran order")
    if math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise ValueError(f"an array claims the shape {shape}, which is not its size")
    array = np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape)
    return np.require(array, dtype.newbyteorder("="), "A")


def _check_seal(file: IO[bytes]) -> int:
    """Return the size of a file that is as it was written."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if not zipfile.is_zipfile(file):
        raise ValueError("it is truncated, or not a saved policy")
    if _seal_of(file, size) != file.read():
        raise ValueError("its checksum is wrong: it is truncated, altered or not a saved policy")
    return size


def read(file: IO[bytes]) -> tuple[Header, Arrays]:
    size = _check_seal(file)
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("it has compressed members")
        if sum(max(member.file_size, member.compress_size) for member in members) > size:
            raise ValueError("its members claim more bytes than it has")
        arrays = {
            member.filename.removesuffix(".npy"): _parse_array(archive.read(member))
            for member in members
            if member.filename != _HEADER
        }
        return json.loads(archive.read(_HEADER)), arrays
