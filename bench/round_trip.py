"""Stores one long string and reads it back."""

import random
import socket
import time

from load import Sample
from sandbox import CLIENT_TIMEOUT_S
from sides import Side

_MIB = 2**20


def round_trip(mib: int, side: Side) -> Sample:
    """The SET and the GET count as one request. It fails unless every byte returns."""
    source = random.Random(0)
    bulk = b"".join([b"$%d\r\n" % (mib * _MIB),
                     *(source.randbytes(_MIB) for _ in range(mib)), b"\r\n"])
    cpu_before_s = side.cpu_seconds()
    with (socket.create_connection(("127.0.0.1", side.front.port), CLIENT_TIMEOUT_S) as connection,
          connection.makefile("rb") as replies):
        began = time.monotonic()
        connection.sendall(b"*3\r\n$3\r\nSET\r\n$4\r\nlong\r\n")
        connection.sendall(bulk)
        if (line := replies.readline()) != b"+OK\r\n":
            raise side.front.process.failure(f"answers a SET of {mib} MiB with {line!r}")
        connection.sendall(b"*2\r\n$3\r\nGET\r\n$4\r\nlong\r\n")
        if not (line := replies.readline()) or not bulk.startswith(line):
            raise side.front.process.failure(f"answers a GET of {mib} MiB with {line!r}")
        rest = replies.read(len(bulk) - len(line))
        elapsed_s = time.monotonic() - began
    if len(line) + len(rest) != len(bulk) or not bulk.endswith(rest):
        raise side.front.process.failure(f"returns other bytes than the {mib} MiB that it stored")
    return Sample(1 / elapsed_s, elapsed_s * 1e3, (side.settle() - cpu_before_s) * 1e6)
