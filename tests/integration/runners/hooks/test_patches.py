"""Codex and opencode edit with patches, which may name many files."""

import pytest

PATCH = "*** Begin Patch\n*** Add File: notes.md\n+git push; *** Add File: vendor/quoted\n{}\n*** End Patch"


@pytest.fixture
def hooked(project, hooks):
    project.loop().configure(forbidden=["vendor/**"], after_edit={"*.py": ['echo "bad $FILE"; false']})
    return hooks()


def test_every_file_of_a_patch_goes_through_the_write_guard(hooked):
    def reason(tool, text):
        reply = hooked.call("PreToolUse", tool_name=tool, tool_input={"command": text})
        return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")

    assert reason("apply_patch", PATCH.format("*** Update File: README.md")) == ""
    for change in ("*** Delete File: vendor/a b ", "*** Update File: README.md\n*** Move to: ./vendor/a b\r"):
        assert "vendor/a b is off limits" in reason("apply_patch", PATCH.format(change))
    assert "off limits" in reason("Bash", f"apply_patch <<'EOF'\n{PATCH.format('*** Add File: vendor/a')}\nEOF")


def test_every_file_of_a_patch_is_linted(hooked):
    for name in ("a.py", "b.py"):
        (hooked.workspace / name).touch()
    patch = PATCH.format("*** Update File: a.py\n*** Add File: b.py")
    told = hooked.told("PostToolUse", tool_name="apply_patch", tool_input={"command": patch}, tool_response="Success")
    assert [line for line in told.split("\n") if line.startswith("bad")] == ["bad ./a.py", "bad ./b.py"]
