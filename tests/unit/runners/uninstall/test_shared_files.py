"""Our lines leave the files that we share with the operator, and theirs stay."""

import json
from types import SimpleNamespace

import pytest

from lanes.formats.instructions_block import with_instructions_block, with_instructions_block_removed
from lanes.settings.schema import RepoSettings
from lanes.settings.toolchain import Toolchain
from runners.hooks.install import with_hooks, without_hooks
from runners.uninstall.exclude_lines import without_our_lines


@pytest.mark.parametrize("original", [b"", b"Be brief.\n", b"Be brief.\r\n\r\n", b"\xef\xbb\xbfCaf\xc3\xa9\n"])
def test_the_card_goes_with_its_line_ends(original):
    assert (
        with_instructions_block_removed(with_instructions_block(original, "A card\n") + b"More") == original + b"More"
    )


def test_a_hook_that_the_operator_put_in_our_group_stays():
    settings = json.loads(with_hooks(b'{"model": "x"}'))
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "make"})
    expected = {"model": "x", "hooks": {"Stop": [{"hooks": [{"command": "make"}]}]}}
    assert json.loads(without_hooks(json.dumps(settings).encode())) == expected


def test_below_the_first_releases_comment_only_known_patterns_go():
    repo_state = SimpleNamespace(toolchain=Toolchain(), specs={}, settings=RepoSettings())
    text = "a\n\n# Added by loop-tui\n.ai/loop.local.yaml\nmine\n# Added by loop-tui: x\ny\nx\nx\n/.cron/\n"
    assert without_our_lines(text, repo_state) == "a\nmine\ny\nx\n/.cron/\n"
