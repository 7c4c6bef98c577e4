"""Runs the class that its argument names, for api/connectors.cpp."""

import os
import sys
from typing import Any

import bora


class Words(bora.Spout):
    def open(self, context: bora.Context) -> None:
        assert (context.component_id, context.task_index, context.task_count) == ("words", 0, 1)
        assert context.tasks_of("words") == [context.task_id] and context.config["my.key"] == "a"
        self.due = ["to", "be"]

    def next_tuple(self) -> None:
        if not self.due:
            return self.finish()
        word = self.due.pop(0)
        self.emit(word, id=word, stream="default", time=1000)

    def fail(self, id: Any) -> None:
        self.emit(id, id=id, time=1000)

    def ack(self, id: Any) -> None:
        self.log(f"{id} is done", level=1)


class Upper(bora.BasicBolt):
    """Fails its first input."""

    def prepare(self, context: bora.Context) -> None:
        assert context.input_fields == {"words": {"default": ["word"]}}
        self.is_first = True

    def execute(self, tup: bora.Tuple) -> None:
        if self.is_first:
            self.is_first = False
            self.report_error("the first fails")
            raise bora.FailedException()
        assert (tup.fields, tup.values, tup.source_component) == (["word"], [tup[0]], "words")
        assert (tup.source_stream, tup.event_time, tup.weight) == ("default", 1000, 1) and tup.source_task > 0
        self.add_to_counter("words", amount=1)
        self.set_gauge("length", len(tup["word"]))
        self.emit(tup["word"].upper() + os.environ["MARK"])


class Route(bora.Bolt):
    """Fails its first input."""

    def prepare(self, context: bora.Context) -> None:
        self.is_first = True

    def execute(self, tup: bora.Tuple) -> None:
        if self.is_first:
            self.is_first = False
            return self.fail(tup)
        [task] = self.emit(tup[0], anchors=[tup], stream="side", need_task_ids=True)
        self.emit(tup[0], anchors=[tup], stream="aimed", task=task)
        self.ack(tup)

    def finish(self) -> None:
        self.emit("end", stream="side")


component: bora.Component = globals()[sys.argv[1]]()
component.run()
