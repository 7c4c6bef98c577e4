"""Spouts and bolts in Python, for Bora's ShellSpout and ShellBolt. See docs/multilang.md.

    import bora

    class Split(bora.BasicBolt):
        def execute(self, tup: bora.Tuple) -> None:
            for word in tup["line"].split():
                self.emit(word)

    Split().run()
"""

from bora._components import BasicBolt, Bolt, Component, Context, FailedException, Spout, Tuple

__all__ = ["BasicBolt", "Bolt", "Component", "Context", "FailedException", "Spout", "Tuple"]
