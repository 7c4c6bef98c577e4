"""The bolt of word_count.yaml: emits each word of a line."""

import bora


class Split(bora.BasicBolt):
    def execute(self, tup: bora.Tuple) -> None:
        for word in tup["line"].split():
            self.emit(word)


if __name__ == "__main__":
    Split().run()
