"""The `knowledge` command: lists, searches, adds or lints the lessons."""

import os
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from lanes.knowledge.add import add_lesson
from lanes.knowledge.lint import lint_lessons
from lanes.knowledge.read import INDEX_FILE, parse_lesson, read_lessons
from lanes.model.types import Lesson
from lanes.reader.repo_reader import RepoReader
from lanes.repo.git import Git
from lanes.repo.own_writes import logging_writes
from lanes.util.errors import UsageError
from lanes.util.files import read_text
from lanes.util.text import format_count, one_line
from lanes.views.lessons import lesson_matches
from tui.cli.common import open_reader, print_json, print_table, print_text

TRIGGERS = ("errors", "files", "commands", "topics")


def knowledge(args: Namespace) -> int:
    """Validate the arguments and run the chosen action."""
    needs_text = args.action in ("search", "add")
    if needs_text and not (args.text or "").strip():
        raise UsageError(f"`knowledge {args.action}` needs a text")
    if args.text is not None and not needs_text:
        raise UsageError(f"`knowledge {args.action}` takes no text")
    if args.action != "add" and (args.evidence or args.confirmed or any(getattr(args, kind) for kind in TRIGGERS)):
        raise UsageError("triggers, --evidence and --confirmed are for `knowledge add`")
    return {"add": _add, "lint": _lint}.get(args.action, _list)(open_reader(args), args)


def _lessons_root(reader: RepoReader) -> Path:
    """Return the working tree whose lessons are meant. An agent's are in its workspace, and land with its work."""
    run = reader.record.run(os.environ["LOOP_RUN_ID"]) if "LOOP_RUN_ID" in os.environ else None
    return Path(run.workdir) if run and run.workdir and Path(run.workdir).is_dir() else reader.repo.root


def _read_lessons(reader: RepoReader) -> tuple[Sequence[Lesson], Sequence[str]]:
    root = _lessons_root(reader)
    return reader.read_lessons() if root == reader.repo.root else read_lessons(root, reader.cache)


def _list(reader: RepoReader, args: Namespace) -> int:
    lessons, problems = _read_lessons(reader)
    if args.text:
        lessons = [lesson for lesson in lessons if lesson_matches(lesson, args.text)]
    if args.json:
        print_json(lessons=list(map(structs.asdict, lessons)), problems=problems)
        return 0
    if lessons:
        print_table(
            [("ID", "STATUS", "USED", "HELPED", "TRIGGER", "LESSON"), *map(_row, lessons)], right_aligned=(2, 3)
        )
    else:
        print_text("No lesson matches." if args.text else "No lessons yet. `loop-tui knowledge add` writes one.")
    for problem in problems:
        print_text(f"problem  {problem}")
    return 0


def _row(lesson: Lesson) -> tuple[str, ...]:
    status = "unreadable" if lesson.problem else lesson.status or "-"
    return lesson.id, status, str(lesson.fired), str(lesson.helped), one_line(lesson.trigger, 30), lesson.summary


def _add(reader: RepoReader, args: Namespace) -> int:
    triggers = {kind: getattr(args, kind) or [] for kind in TRIGGERS}
    evidence = (args.evidence or "").strip()
    if args.confirmed and not evidence:
        raise UsageError("--confirmed needs --evidence: what showed it to be true")
    if not all(word.strip() for words in triggers.values() for word in words):
        raise UsageError("a trigger cannot be empty")
    root = _lessons_root(reader)
    with logging_writes(root, INDEX_FILE):  # the lesson itself is the operator's, so `uninstall` keeps it
        path = add_lesson(root, args.text, triggers, evidence=evidence, confirmed=args.confirmed, at=time.time())
    if args.json:
        print_json(lesson=structs.asdict(parse_lesson(read_text(root, path) or "", path)))
        return 0
    print_text(f"wrote {path} and its line in {INDEX_FILE}")
    if not any(triggers.values()):
        print_text("It has no trigger, so no agent will be given it. Add one to the entry.")
    return 0


def _lint(reader: RepoReader, args: Namespace) -> int:
    root, (lessons, _) = _lessons_root(reader), _read_lessons(reader)
    findings = lint_lessons(root, lessons, Git(root).list_paths("ls-files", "-z"))
    faults = sum(finding.fault for finding in findings)
    if args.json:
        print_json(ok=not faults, findings=list(map(structs.asdict, findings)))
    else:
        if findings:
            print_table([("fault" if each.fault else "remark", each.id or "-", each.message) for each in findings])
        print_text(f"{format_count(len(lessons), 'lesson')}, {format_count(faults, 'fault')}")
    return 1 if faults else 0
