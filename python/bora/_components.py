"""The classes that users derive from."""

import os
import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bora._channel import Channel, channel, join_json, to_json

Message = dict[str, Any]

_SYNC = '{"command":"sync"}'


class FailedException(Exception):
    """Raise this from `execute` to fail the input without reporting an error."""


class Context:
    """A task's place in its topology, and its config."""

    def __init__(self, handshake: Message) -> None:
        context = handshake["context"]
        self._components: dict[str, str] = context["task->component"]
        self.config: dict[str, Any] = handshake["conf"]
        self.component_id: str = context["componentid"]
        self.task_id: int = context["taskid"]
        self.task_index = self.tasks_of(self.component_id).index(self.task_id)
        self.task_count = len(self.tasks_of(self.component_id))
        self.input_fields: dict[str, dict[str, list[str]]] = context["source->stream->fields"]  # by source and stream

    def tasks_of(self, component: str) -> list[int]:
        """In ascending order."""
        return sorted(int(task) for task, owner in self._components.items() if owner == component)


class Tuple:
    """A bolt's input. Index it by the name or the position of a field."""

    __slots__ = ("_message", "_context", "_id", "_is_settled", "values")

    def __init__(self, message: Message, context: Context) -> None:
        self._message = message
        self._context = context
        self._id: str = message["id"]
        self._is_settled = False
        self.values: list[Any] = message["tuple"]

    def __getitem__(self, field: str | int) -> Any:
        if isinstance(field, int):
            return self.values[field]
        try:
            return self.values[self.fields.index(field)]
        except ValueError:
            raise KeyError(f"tuples from {self.source_component!r} have {self.fields}, and no {field!r}") from None

    def __repr__(self) -> str:
        return f"Tuple({dict(zip(self.fields, self.values))})"

    @property
    def fields(self) -> list[str]:
        return self._context.input_fields[self._message["comp"]][self._message["stream"]]

    @property
    def source_component(self) -> str:
        return str(self._message["comp"])

    @property
    def source_stream(self) -> str:
        return str(self._message["stream"])

    @property
    def source_task(self) -> int:
        return int(self._message["task"])

    @property
    def event_time(self) -> int | None:
        """In milliseconds since 1970."""
        return self._message.get("time")

    @property
    def weight(self) -> float:
        """How many tuples of the unsampled stream this one stands for."""
        return float(self._message.get("weight", 1))


class Component(ABC):
    """All callbacks come on one thread. An exception from any but `execute` ends the process, which is restarted."""

    _channel: Channel

    def run(self) -> None:
        """Serves the worker until it closes standard input."""
        is_typed_at = os.isatty(0)
        self._channel = channel()
        try:
            handshake = None if is_typed_at else next(iter(self._channel), None)
            if handshake is None:
                raise SystemExit("this is a component of a Bora topology; run it with a ShellSpout or a ShellBolt")
            self._serve(handshake)
        finally:
            self._channel.flush()

    def log(self, text: str, level: int = 2) -> None:
        """Writes to the worker's log, as `print` does too. The levels go from 0, trace, to 4, error."""
        self._channel.send(to_json({"command": "log", "msg": text, "level": level}))
        self._channel.flush()

    def report_error(self, text: str) -> None:
        """Shows an error to the operator. The component carries on."""
        self._channel.send(to_json({"command": "error", "msg": text}))
        self._channel.flush()

    def add_to_counter(self, metric: str, amount: int = 1) -> None:
        self._channel.send(to_json({"command": "metrics", "name": metric, "params": int(amount)}))

    def set_gauge(self, metric: str, value: float) -> None:
        self._channel.send(to_json({"command": "metrics", "name": metric, "params": float(value)}))

    @abstractmethod
    def _serve(self, handshake: Message) -> None: ...

    def _greet(self, handshake: Message) -> None:
        (Path(handshake["pidDir"]) / str(os.getpid())).touch()
        self._channel.send(to_json({"pid": os.getpid(), "bora": 1}))

    def _emit(self, values: Sequence[object], members: str, stream: str | None, task: int | None, time: int | None,
              need_task_ids: bool) -> list[int]:
        if stream is not None:
            members += f',"stream":{to_json(stream)}'
        if task is not None:
            members += f',"task":{task:d}'
        if time is not None:
            if not hasattr(time, "__index__"):
                raise TypeError(f"an event time is a whole number of milliseconds since 1970, and not {time!r}")
            members += f',"time":{time:d}'
        if not need_task_ids:
            members += ',"need_task_ids":false'
        self._channel.send(f'{{"command":"emit","tuple":[{join_json(values)}]{members}}}')
        if not need_task_ids:
            return []
        return self._channel.receive_task_ids() if task is None else [task]


class Spout(Component):
    _sync = _SYNC

    def open(self, context: Context) -> None:
        """Called once in each process, before all else."""

    @abstractmethod
    def next_tuple(self) -> None:
        """Emits what is ready, if anything, and returns. Several tuples in one call are quicker than one in each."""

    def ack(self, id: Any) -> None:
        """The tree of the tuple with this id is complete."""

    def fail(self, id: Any) -> None:
        """Replaying is the spout's job, here or in `next_tuple`."""

    def activate(self) -> None:
        """Calls of `next_tuple` begin."""

    def deactivate(self) -> None:
        """Calls of `next_tuple` stop."""

    def close(self) -> None:
        """The task is stopping. This may take two seconds."""

    def emit(self, *values: object, id: object = None, stream: str | None = None, task: int | None = None,
             time: int | None = None, need_task_ids: bool = False) -> list[int]:
        """With an `id`, the spout later gets one `ack` or one `fail`. The rest is as in `Bolt.emit`.

        The id comes back through JSON, which makes a list of a tuple.
        """
        return self._emit(values, "" if id is None else f',"id":{join_json([id])}', stream, task, time, need_task_ids)

    def finish(self) -> None:
        """Says that the input is exhausted. The task ends once its trees are complete."""
        self._sync = '{"command":"sync","finished":true}'

    def _serve(self, handshake: Message) -> None:
        self.open(Context(handshake))
        self._greet(handshake)
        for message in self._channel:
            match message["command"]:
                case "next":
                    self.next_tuple()
                case "ack":
                    self.ack(message["id"])
                case "fail":
                    self.fail(message["id"])
                case "activate":
                    self.activate()
                case "deactivate":
                    self.deactivate()
            self._channel.send(self._sync)
        self.close()


class _AnyBolt(Component):
    def prepare(self, context: Context) -> None:
        """Called once in each process, before any tuple: the place to load a model."""

    @abstractmethod
    def execute(self, tup: Tuple) -> None:
        """An exception fails the input and is reported. The process carries on."""

    def tick(self) -> None:
        """Called at the bolt's tick interval, if it has one."""

    def flush(self) -> None:
        """Settle what is held: a checkpoint is coming, or a spout has stopped and waits for its acks."""

    def finish(self) -> None:
        """Every input has ended."""

    def cleanup(self) -> None:
        """The task is stopping. This may take two seconds."""

    def _process(self, tup: Tuple) -> None:
        self.execute(tup)

    def _settle(self, command: str, tup: Tuple) -> None:
        tup._is_settled = True
        self._channel.send(f'{{"command":"{command}","id":"{tup._id}"}}')

    def _serve(self, handshake: Message) -> None:
        context = Context(handshake)
        self.prepare(context)
        self._greet(handshake)
        for message in self._channel:
            if message["task"] == -1:
                self._obey(message["stream"])
                continue
            tup = Tuple(message, context)
            try:
                self._process(tup)
            except Exception as error:
                if not isinstance(error, FailedException):
                    self.report_error(traceback.format_exc())
                if not tup._is_settled:
                    self._settle("fail", tup)
        self.cleanup()

    def _obey(self, stream: str) -> None:
        match stream:
            case "__heartbeat":
                self._channel.send(_SYNC)
                self._channel.flush()  # the worker sends more tuples on hearing it
            case "__tick":
                self.tick()
            case "__flush":
                self.flush()
            case "__finish":
                self.finish()


class Bolt(_AnyBolt):
    """A bolt that anchors, acks and fails by itself, and so may hold tuples. Other threads may do all three."""

    def emit(self, *values: object, anchors: Sequence[Tuple] = (), stream: str | None = None, task: int | None = None,
             time: int | None = None, need_task_ids: bool = False) -> list[int]:
        """Sends one value for each field of the stream. Anchor first, and ack the anchors afterwards.

        `task` names the receiver on a direct stream, and `time` is an event time in milliseconds since 1970.
        With `need_task_ids`, which is slow and only for callbacks, it returns the tasks that got the tuple.
        """
        ids = ",".join([f'"{anchor._id}"' for anchor in anchors])
        return self._emit(values, f',"anchors":[{ids}]', stream, task, time, need_task_ids)

    def ack(self, tup: Tuple) -> None:
        self._settle("ack", tup)

    def fail(self, tup: Tuple) -> None:
        self._settle("fail", tup)


class BasicBolt(_AnyBolt):
    """A bolt whose output is anchored to its input, which is acked when `execute` returns."""

    _anchors = ""

    def emit(self, *values: object, stream: str | None = None, task: int | None = None, time: int | None = None,
             need_task_ids: bool = False) -> list[int]:
        """As `Bolt.emit`."""
        return self._emit(values, self._anchors, stream, task, time, need_task_ids)

    def _process(self, tup: Tuple) -> None:
        self._anchors = f',"anchors":["{tup._id}"]'
        try:
            self.execute(tup)
        finally:
            self._anchors = ""
        self._settle("ack", tup)
