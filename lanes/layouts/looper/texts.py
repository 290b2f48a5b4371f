"""The Looper layout's prompts for the agent, and the files of a new loop."""

import json
import re
from collections.abc import Collection, Sequence

from lanes.formats.markdown_escape import code_span
from lanes.layouts.shared.goal_text import write_goal
from lanes.layouts.shared.item_method import how_to_ask
from lanes.util.text import first_line, one_line

_METHOD_WITH_CHECKLIST = """\
{task} is the checklist: `[ ]` is open, `[_]` is offered, and `[x]` is accepted. Build your item, run the checks, change
its box to `[_]` and commit. Leave every other box, and the wording and dependencies of every item, as they are. Work
that you find on the way may become a new item, with an id of its own. If your item is `[_]` already, someone has
offered it before you: test that work, mend what is missing, and set the box to `[ ]` if you cannot finish it."""

_METHOD_WITHOUT_CHECKLIST = """\
This loop has no checklist. Make the one change that does most for its purpose, run the checks, and commit."""

_COMMON_RULES = """\
A run is judged by what it commits and by what the checks and metrics then show. A summary earns nothing.

- Your instruments are the validators, skills, scripts and loop specs that you work with. When one helps, blocks or
  wastes effort, record it: `loop-tui note --grain tool --instrument PATH --effect blocked --evidence REF TEXT`.
  Never change an instrument in the run that complains of it; that takes a later run, and the operator.
- Start another agent only as `loop-tui nested -- COMMAND`. It spends from your lease, and can accept nothing.
- Keep absolute paths, private names and secrets out of all that you commit. Write no ledger, and start no cron script.
- {how_to_ask}"""

_SPEC = """\
# Loop spec

Each loop below is a lane. Keep private names and local paths out of this file: a loop with the same `loop_id` in
`.b3ehive/looper/loops.yaml`, which git ignores, replaces the one here.

```yaml
loop_id: LOOP-MAIN
purpose: Finish the open items of the checklist, each with work that the validators accept.
checklist: {checklist}
attach_to:
  bridge_surface_ids: [checklist_to_accepted_work]
max_parallel_attempts: 1
forbidden_paths: [".cron/**", ".ops/**"]
validators:
  cheap:{validators}
  expensive: []
pause_resume:
  pause_when: [no_reward_attempt_limit_reached]
  resume_when: [explicit_resource_refund]
```

## Master integration gate

A worker offers an item by marking it `[_]`. Only a landing writes `[x]`: once the items that it depends on are
accepted, and its work has passed the validators and the side-effect gates on the tip of the base branch.
"""

_SURFACES = """\
# Bridge surfaces

```yaml
surface_id: checklist_to_accepted_work
bridge_level: blueprint
owner_loop: LOOP-MAIN
target_refs: [{checklist}]
movement_goal: Every item goes from open to accepted.
evidence_policy:
  required: [changed_files, validation_result]
privacy_class: generic_committable
```
"""

NEW_METRICS = """\
# Bridge metrics

A metric is a number that a loop should move. Its `command` runs in the repository, and its output ends in the number.
`better` is `higher` or `lower`.

This example belongs to no loop, so it is not measured. Add `owner_loop: LOOP-MAIN` to a metric, and that loop runs
while the metric is short of its target. The checklist's items then go to a lane of their own.

```yaml
metric_id: files_with_open_notes
command: git grep -l -w -e 'FIX[M]E' -e 'TO[D]O' | wc -l
better: lower
target: 0
```
"""


def method(checklist: str, block_path: str, agent_notes: Sequence[str]) -> str:
    """Return the working method for the agent's prompt, ending with the parts of the spec that no program checks."""
    parts = [
        _METHOD_WITH_CHECKLIST.format(task=checklist) if checklist else _METHOD_WITHOUT_CHECKLIST,
        _COMMON_RULES.format(how_to_ask=how_to_ask(block_path)),
    ]
    if agent_notes:
        lines = (f"- {one_line(each, 1000)}" for each in agent_notes)
        parts.append("\n".join(["The loop's spec also names these, which no program checks. Heed them:", *lines]))
    return "\n\n".join(parts)


def new_spec(checklist: str, checks: Collection[str]) -> str:
    validators = "".join(f"\n    - command: {_quoted(check)}" for check in checks)
    return _SPEC.format(checklist=_quoted(checklist), validators=validators or " []")


def new_surfaces(checklist: str) -> str:
    return _SURFACES.format(checklist=_quoted(checklist))


def _escape_row(text: str, limit: int) -> str:
    """Return the text as one line without `Depends:`, which in a row would be read as naming other items."""
    return re.sub(r"(?i)\b(depends(?:[ _-]on)?|deps|dependencies)[*_]*\s*[:=]", r"\1", one_line(text, limit))


def new_checklist(goal: str, checks: Collection[str]) -> str:
    row = write_goal(goal, _escape_row)
    clauses = "".join(f"- {code_span(check)} passes\n" for check in checks)
    items = f"- [ ] ITEM-001: {row}" if row else "- [ ] ..."
    return f"# {first_line(goal, 100) or 'Blueprint'}\n\n## Items\n\n{items}\n" + (
        clauses and f"\n## Done when\n\n{clauses}"
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
