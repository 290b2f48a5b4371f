"""The recorded output of the real agents, and what their meters and parsers make of any lines."""

import json

from runners.agents import AGENTS
from tests import ROOT

RECORDINGS = ROOT / "tests/fixtures/recordings"
EXPECTED = json.loads((RECORDINGS / "expected.json").read_text())
# Only the engine knows whether it sent the signal.
OUTCOMES = {
    "interrupted": "failed",
    "killed": "failed",
    "success_with_denials": "success",
    "permission_denied": "failed",
}
NOW = 1_798_198_000


def lines_of(name):
    return (RECORDINGS / f"{name}.jsonl").read_bytes().splitlines()


def encoded(lines):
    return [line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines]


def meter_of(agent, lines):
    meter = AGENTS[agent].create_meter()
    for line in encoded(lines):
        meter.feed(line)
    return meter


def events_in(agent, lines):
    return [event for line in encoded(lines) for event in AGENTS[agent].parse_events(line)]
