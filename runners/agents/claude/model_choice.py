"""Finds the model that Claude Code will use, in order to tell whether it has a price for it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from runners.agents.claude.account import settings_of
from runners.agents.claude.settings_mismatch import option_value

# Claude's models and their aliases. A Bedrock profile may stand for one.
_CLAUDE_MODEL = re.compile(r"claude|opus|sonnet|haiku|^(default|best)\b|^arn:", re.IGNORECASE)


def uses_other_makers_model(argv: Sequence[str], env: Mapping[str, str], project_files: Sequence[Path]) -> bool:
    """Return whether it is set to a model that is not Claude, as through a gateway. It guesses the price of those."""
    settings = settings_of(env, project_files)

    def value_of(name: str) -> str:
        in_files: list[str] = re.findall(rf'"{re.escape(name)}"\s*:\s*"([^"]+)"', settings)
        return in_files[-1] if in_files else env.get(name, "") if name.isupper() else ""

    model = option_value(argv, "--model") or value_of("ANTHROPIC_MODEL") or value_of("model") or "default"
    alias = "opus" if model == "default" else model.partition("[")[0]
    return not _CLAUDE_MODEL.search(value_of(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL") or model)
