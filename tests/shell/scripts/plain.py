"""The bare protocol, with the habits of Storm's adapters: a flush for each message, and task ids for each emit."""

import json
import os
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Inputs that came while an emit waited for its task ids.
backlog: deque[Any] = deque()


def read() -> Any:
    text = ""
    while (line := sys.stdin.readline()) != "end\n":
        if not line:
            sys.exit()
        text += line
    return json.loads(text)


def send(command: str | None = None, **members: object) -> None:
    print(json.dumps({"command": command, **members} if command else members), "end", sep="\n", flush=True)


def greet() -> Any:
    handshake = read()
    send(pid=os.getpid())
    Path(handshake["pidDir"], str(os.getpid())).touch()
    return handshake


def emit(*values: object, **members: object) -> Any:
    send("emit", tuple=values, **members)
    while not isinstance(answer := read(), list):
        backlog.append(answer)
    return answer


def inputs() -> Iterator[Any]:
    """A bolt's tuples and ticks, or a spout's commands."""
    while True:
        message = backlog.popleft() if backlog else read()
        if message.get("stream") == "__heartbeat" and message["task"] == -1:
            send("sync")
        else:
            yield message


def is_first_time() -> bool:
    """True once in a test, however many children it has."""
    try:
        Path(os.environ["SCRATCH"], "once").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
