"""Storm's multilang messages, over what were standard input and output."""

import base64
import functools
import json
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import date
from json.encoder import encode_basestring_ascii  # type: ignore[attr-defined]
from time import monotonic
from typing import Any

END = b"\nend\n"
CHUNK_BYTES = 256 * 1024
# While the component is busy, messages leave together, but no less often than this.
LINGER_SECONDS = 0.002


def _substitute(value: object) -> object:
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode()
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


to_json = json.JSONEncoder(separators=(",", ":"), default=_substitute).encode
# The encoder takes a microsecond to get going, which the commonest values can do without.
_SHORTCUTS: dict[type, Any] = {str: encode_basestring_ascii, int: repr}


def join_json(values: Iterable[object]) -> str:
    return ",".join([_SHORTCUTS.get(type(value), to_json)(value) for value in values])


class Channel:
    """Any thread may send. Only one may receive."""

    def __init__(self) -> None:
        # From here on, neither `print` nor a library nor a subprocess can get at the protocol.
        self._input = os.dup(0)
        self._output = open(os.dup(1), "wb", buffering=CHUNK_BYTES // 4)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout.flush()
        sys.stdout = sys.stderr
        self._unfinished = bytearray()
        self._messages: deque[Any] = deque()
        self._task_ids: deque[list[int]] = deque()
        self._is_waiting = False
        self._flush_at = 0.0

    def send(self, message: str) -> None:
        self._output.write(f"{message}\nend\n".encode())
        if self._is_waiting or monotonic() > self._flush_at:
            self.flush()

    def flush(self) -> None:
        self._output.flush()
        self._flush_at = monotonic() + LINGER_SECONDS

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """All messages but task ids, until the worker closes the pipe."""
        messages = self._messages
        while messages or self._read():
            while messages:
                yield messages.popleft()

    def receive_task_ids(self) -> list[int]:
        while not self._task_ids:
            if not self._read():
                raise SystemExit
        return self._task_ids.popleft()

    def _read(self) -> bool:
        self._is_waiting = True
        self._output.flush()
        chunk = os.read(self._input, CHUNK_BYTES)
        self._is_waiting = False
        self._flush_at = monotonic() + LINGER_SECONDS

        unfinished = self._unfinished
        searched = max(len(unfinished) - len(END), 0)
        unfinished += chunk
        if (end := unfinished.rfind(END, searched)) >= 0:
            # As one list, since each call of the parser costs as much as a message does.
            for message in json.loads(b"[%b]" % unfinished[:end].replace(END, b",")):
                (self._task_ids if type(message) is list else self._messages).append(message)
            del unfinished[:end + len(END)]
        return bool(chunk)


@functools.cache
def channel() -> Channel:
    return Channel()


# Under a worker it begins at once, for what the rest of the script's imports may print.
if os.environ.pop("BORA_MULTILANG", None):
    channel()
