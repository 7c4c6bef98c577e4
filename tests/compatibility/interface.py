"""What scripts rely on, a line for each: verbs, flags, config keys, routes, metrics and the keys of JSON."""

import json
import os
import re
import urllib.request
from collections.abc import Iterator
from typing import Any

from workspace import BORA, BUILD, ROOT, Workspace, eventually

LISTINGS = ["cluster status", "list", "describe counts", "explain counts", "top counts", "logs copy", "errors broken",
            "peek counts events -n 1", "goal counts mean", "sketch counts events", "log-level counts", "ui"]
TOPOLOGY = "/api/v1/topology/counts"
PAGES = [
    *(f"/api/v1/{page}" for page in ("cluster/summary", "cluster/configuration", "nimbus/summary", "supervisor/summary",
                                     "supervisor?host=127.0.0.1", "topology/summary", "topology-workers/counts")),
    *(TOPOLOGY + page for page in ("?window=600", "/component/events", "/component/count", "/metrics", "/lag",
                                   "/visualization", "/logconfig")),
    *(f"/api/bora/v1/{page}" for page in ("overview", "topologies/counts", "topologies/counts/history?since=0",
                                          "topologies/broken/errors", "topologies/copy/logs",
                                          "topologies/counts/peek?component=events")),
]
ACTIONS = {"logconfig": {"namedLoggerLevels": {"ROOT": {"target_level": "DEBUG", "timeout": 60}}},
           "deactivate": None, "activate": None,
           "rebalance/0": {"rebalanceOptions": {"numWorkers": 1, "executors": {"count": 2}}}, "kill/0": None}
# Keys that name a tuple's fields or a worker; what comes with load; and `LiveView`s, which have a route of their own.
PASSED_OVER = re.compile(r"\[\]\.tuple\.|\d+[-:]\d+|bottleneck\.|overview topologies\[\]\.")


def command_facts(space: Workspace) -> Iterator[str]:
    overview = space.bora("help")
    yield from (f"example {name}" for name in re.findall(r"\w+", space.bora("help", "run").split("Examples:")[1]
                                                         .split("\n\n")[0]))
    for verb in re.findall(r"^  ([a-z-]+)  ", overview, re.MULTILINE):
        for short, long, value in re.findall(r"^  (?:(-\w), |    )(--[a-z-]+)( \S)?", space.bora("help", verb), re.M):
            yield from (f"flag {verb} {flag}{' VALUE' if value else ''}" for flag in (short, long) if flag)


def key_facts(space: Workspace) -> Iterator[str]:
    space.home.mkdir(exist_ok=True)
    for line in space.run(os.environ["BORA_CONFIG_TOOL"]).stdout.splitlines():
        key, _, values, scope = line.split("\t")[:4]
        yield f"key {key}"
        if scope == "component":
            yield f"key {key} for one component"
        if re.fullmatch(r"[a-z-]+(, [a-z-]+)+", values):
            yield from (f"key {key}={value}" for value in values.split(", "))


def unguarded(facts: set[str]) -> list[str]:
    """The routes, metrics and listings that Bora has, and of which no fact tells."""
    routes = re.findall(r'\{"([A-Z]+)", "(/api/[^"]+)"', (ROOT / "web/api/api.cpp").read_text())
    metrics = re.findall(r'\.(?:counter|gauge|latencies|summary)\("(\w+)"',
                         (ROOT / "monitor/exposition.cpp").read_text())
    assert routes and metrics, "they are no longer where this looks for them"
    # The keys of `bora state` are the names of the user's states.
    verbs = {fact.split()[1] for fact in facts if re.fullmatch(r"flag \S+ --json", fact)} - {"state"}
    patterns = [*(f"json {method} {path.replace('*', '[^/ ]+')}[? ]" for method, path in routes),
                *(f"metric bora_{name}(_total)? " for name in metrics), *(f"json {verb} " for verb in verbs)]
    text = "\n".join(facts)
    return [pattern for pattern in patterns if not re.search(pattern, text)]


def metric_facts(text: str) -> Iterator[str]:
    yield from (f"metric {name}" for name in re.findall(r"^# TYPE (.*)", text, re.MULTILINE))
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
        yield from (f"metric {name} by {label}" for label in re.findall(r'(\w+)="', labels))


def paths_in(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            inner = f"{path}.{key}".lstrip(".")
            yield inner
            yield from paths_in(member, inner)
    elif isinstance(value, list):
        for item in value:
            yield from paths_in(item, path + "[]")


def json_facts(source: str, text: str) -> set[str]:
    lines = {f"{source} {path}" for path in paths_in(json.loads(text))}
    return {f"json {line}" for line in lines if not PASSED_OVER.search(line)}


class Cluster:
    """Has topologies that give every listing something to show."""

    def __init__(self, space: Workspace) -> None:
        self.space = space
        space.bora("cluster", "up", "--supervisors", "1")
        rows = (space.folder / "events.csv").read_text().splitlines(keepends=True)
        (space.folder / "events.csv").write_text("".join(rows + rows[1:] * 100))
        for name in ("counts", "copy"):
            space.bora("submit", f"{name}.yaml", "--name", name, "--resource", "events.csv", "-c", "rate=20")
        assert space.attempt(BORA, "submit", "word_count", "--name", "broken", "--", "/no/such/file").returncode == 1
        space.bora("submit", BUILD / "tests/compatibility/measured.so", "--name", "measured")
        space.bora("log-level", "counts", "-l", "ROOT=info:3600")
        self.ui = space.json("ui")

    def fetch(self, route: str, body: bytes | None = None) -> str:
        request = urllib.request.Request(self.ui["url"] + route, body, {"Authorization": f"Bearer {self.ui['token']}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as answer:
            return str(answer.read().decode())

    def look(self) -> set[str]:
        """Figures come a few seconds after the start, so one look may not see all."""
        facts = set(metric_facts(self.fetch("/metrics")))
        for listing in LISTINGS:
            facts |= json_facts(listing, self.space.attempt(BORA, *listing.split(), "--json").stdout or "null")
        for page in PAGES:
            facts |= json_facts(f"GET {page}", self.fetch(page))
        return facts

    def act(self) -> set[str]:
        facts: set[str] = set()
        for action, body in ACTIONS.items():
            assert eventually(lambda: self.space.json("describe", "counts")["status"] in ("ACTIVE", "INACTIVE"))
            route = f"{TOPOLOGY}/{action}"
            facts |= json_facts(f"POST {route}", self.fetch(route, json.dumps(body).encode() if body else b""))
        return facts
