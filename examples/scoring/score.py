"""Scores payments with a logistic regression, and passes on the risky ones. The model's numbers are made up."""

import json
import math
from pathlib import Path

import bora


class Score(bora.BasicBolt):
    def prepare(self, context: bora.Context) -> None:
        path = Path(context.config.get("scoring.model", Path(__file__).with_name("model.json")))
        model = json.loads(path.read_text())
        self.intercept: float = model["intercept"]
        self.weights: dict[str, float] = model["weights"]
        self.threshold: float = model["threshold"]
        self.log(f"loaded a model of {len(self.weights)} features from {path}")

    def execute(self, payment: bora.Tuple) -> None:
        # An empty cell arrives as None.
        logit = self.intercept + sum(weight * (payment[feature] or 0) for feature, weight in self.weights.items())
        risk = (1 + math.tanh(logit / 2)) / 2  # the logistic function, in a form that cannot overflow
        if risk >= self.threshold:
            self.emit(payment["id"], payment["amount"], round(risk, 3))


if __name__ == "__main__":
    Score().run()
