"""A small backlog in each format, with the oddities that real ones have."""

import json

KIRO_FILE = ".kiro/specs/export/tasks.md"
KIRO = """\
# Implementation Plan

- [x] 1. Set up the module
  - _Requirements: 1.1_

- [ ] 2. Write the exporters
  - Both stream their rows
- [ ] 2.1 Export as CSV
  - Quote as RFC 4180 says

  - _Requirements: 2.1_

- [-] 2.2 Export as JSON
- [ ]* 2.3 Write property test for quoting

- [ ] 3. Checkpoint - Ensure all tests pass

- [ ] 4. Add the command
  - [ ] 4.1 Parse `--format`
"""

SPEC_KIT_FILE = "specs/001-search/tasks.md"
SPEC_KIT = """\
# Tasks: Search

## Format: `[ID] [P?] [Story] Description`

- [P]: Can run in parallel

## Phase 1: Setup

- [X] T001 Create the package
- [ ] T002 [P] Add the index in src/search/index.py
- [ ] T003 [P] Add the ranking to `src/search/rank.py`.

## Phase 2: User Story 1

### Tests for User Story 1

- [ ] T004 [P] [US1] Test the query in tests/test_query.py

### Implementation for User Story 1

- [ ] T005 [P] [US1] Parse the query
  - [ ] Phrases
  - [ ] Negation
- [ ] T006 [P] [US1] Run the query (depends on T005)
- [ ] T007 [US1] Show the hits

## Validation Checklist

- [ ] Every task names its file
"""

OPENSPEC_FILE = "openspec/changes/add-login/tasks.md"
OPENSPEC = (
    "## 1. Server\n\n- [x] 1.1 Add the table\n- [ ] 1.2 Add the route\n\n## 2. Client\n\n- [ ] 2.1 Add the form\n"
)


def _task(number, status="pending", needs=(), **fields):
    return {"id": number, "title": f"Task {number}", "status": status, "dependencies": list(needs), **fields}


TASK_MASTER_FILE = ".taskmaster/tasks/tasks.json"
_MASTER = [
    _task(1, "done", subtasks=[_task(1)]),
    _task(2, needs=[1], priority="low", details="Use the cache", subtasks=[_task(1), _task(2)]),
    _task("3", needs=["2"], priority="high", subtasks=[_task(1, needs=["2.1"]), _task(2), _task(3, needs=[1])]),
    _task(4, "deferred"),
    _task(5, needs=[4]),
    _task(6, "cancelled"),
    _task(7, "in-progress", needs=[6], details=None),
]
TASK_MASTER = json.dumps({"master": {"tasks": _MASTER}, "other": {"tasks": [_task(1)]}}, indent=1)


def _task_file(task_id, status, more=""):
    fields = f"id: {task_id}\ntitle: 'Do: {task_id}'\nstatus: {status}\nassignee: @jo\n{more}"
    return f"---\n{fields}---\n\n## Description\n\n<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->\n"


BACKLOG_MD = {
    "backlog/config.yml": 'default_status: "Open"\nstatuses: ["Open", "Doing", "Live"]\n',
    "backlog/tasks/readme.md": "# Tasks\n",
    "backlog/completed/task-1 - Old.md": _task_file("task-1", "Live"),
    "backlog/tasks/task-2 - Form.md": _task_file("TASK-2", "Open", "dependencies:\n  - task-1\n  - Task-010\n"),
    "backlog/tasks/task-3 - Out.md": _task_file("task-3", "Live"),
    "backlog/tasks/task-10 - Table.md": _task_file("task-10", "Doing", "dependencies: []\npriority: high\n"),
}


def _issue(name, status="open", kind="task", priority=2, **links):
    needs = [{"depends_on_id": other, "type": link.replace("_", "-")} for link, other in links.items()]
    row = {"id": f"shop-{name}", "title": f"Do {name}", "status": status, "issue_type": kind, "priority": priority}
    return json.dumps(row | {"dependencies": needs}) + "\n"


BEADS_FILE = ".beads/issues.jsonl"
BEADS = "".join(
    [
        _issue("a", "closed"),
        _issue("e", kind="epic", blocks="shop-f"),
        _issue("b", blocks="shop-a", parent_child="shop-e"),
        _issue("c", priority=0, blocks="shop-e", related="shop-f"),
        _issue("d", "tombstone"),
        _issue("f", "in_progress", blocks="elsewhere-1"),
        _issue("g", "deferred"),
    ]
)

ALL = {
    KIRO_FILE: KIRO,
    SPEC_KIT_FILE: SPEC_KIT,
    OPENSPEC_FILE: OPENSPEC,
    TASK_MASTER_FILE: TASK_MASTER,
    BEADS_FILE: BEADS,
    **BACKLOG_MD,
}
