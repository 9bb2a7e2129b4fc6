"""A process that speaks RESP on a loopback port."""

import contextlib
import socket
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from sandbox import Sandbox

_READY_TIMEOUT_S = 120
_POLL_INTERVAL_S = 0.002


class Server:
    def __init__(self, sandbox: Sandbox, port: int, argv: Sequence[object]) -> None:
        self.port = port
        self._sandbox = sandbox
        self._argv = argv
        self.start()

    def start(self, *more_flags: object) -> None:
        """Also starts a stopped server again, on the files that it left."""
        self.process = self._sandbox.start_server([*self._argv, *more_flags])

    def folder(self) -> Path:
        """Where it keeps its data."""
        return Path(str(self._argv[self._argv.index("--dir") + 1]))

    def ask(self, command: str) -> str:
        """The content of a bulk reply, or else the reply's first line with its type byte."""
        words = command.split()
        request = f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
        with (socket.create_connection(("127.0.0.1", self.port), _READY_TIMEOUT_S) as connection,
              connection.makefile("rb") as replies):
            connection.sendall(request.encode())
            line = replies.readline().decode().rstrip()
            is_bulk = line.startswith("$") and line != "$-1"
            return replies.read(int(line[1:])).decode() if is_bulk else line

    def require_count(self, command: str, count: int) -> None:
        if (reply := self.ask(command)) != f":{count}":
            raise self.process.failure(f"answers {command} with {reply}, not {count}")

    def wait_until(self, command: str, accept: Callable[[str], bool]) -> None:
        deadline = time.monotonic() + _READY_TIMEOUT_S
        reply = "nothing"
        while time.monotonic() < deadline:
            self.process.require_running()
            with contextlib.suppress(OSError):
                reply = self.ask(command)
                if accept(reply):
                    return
            time.sleep(_POLL_INTERVAL_S)
        raise self.process.failure(
            f"still answers {command} with {reply[:200]} after {_READY_TIMEOUT_S} s")

    def wait_for_pong(self) -> None:
        self.wait_until("PING", lambda reply: reply == "+PONG")
