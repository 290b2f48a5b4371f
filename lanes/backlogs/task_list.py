"""Reads and ticks a Markdown list of tasks: Kiro's, Spec Kit's, OpenSpec's or a plain checklist.

The tools' lists have no dependencies but their order, so each task waits for the one before it. Neighbours that are
marked `[P]` run side by side.
"""

import re
import textwrap
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lanes.backlogs.entries import Entry, EntryState, digest_of, without_parents
from lanes.backlogs.sources import ListTool
from lanes.formats.markdown import Heading
from lanes.formats.plans import checklist
from lanes.formats.plans.steps import block_end, enclosing_rows, find_steps
from lanes.model.types import Item
from lanes.util.files import split_lines, with_lf
from lanes.util.text import alnum_key

MAX_SIDE_BY_SIDE = 16  # the next task names each of them, so a longer run of `[P]` is cut

_OPTIONAL_MARK = re.compile(r"(?m)^([ \t]*[-*+] +\[[^\]\n]?\])\\?\*(?=[ \t])")  # Kiro's
_NUMBER = re.compile(r"[*_]*(\d+[a-z]?(?:\.\d+[a-z]?)+|\d+[a-z]?(?=[.)]))[.):]?(?:[*_]+(?=\s))?\s+(?=\S)")
_PARALLEL = re.compile(r"((?:\[\w+\] *)*?)[\[(]P[\])] *")
_TESTS_FIRST = re.compile(r"(?i)^(?:\W|\d|phase)*tests? (?:for|first)\b|must fail")
_CHECKPOINT = re.compile(r"(?i)\W*(?:final )?checkpoint\W+(?:ensure|make sure|verify|confirm)\b.*\bpass")
_FILE_PATH = re.compile(r"(?<![\w./:@-])[\w.@-]++(?:/[\w.@\[\]()-]+?)+\.[A-Za-z]\w*+(?![\w/-]|\.\w)")
_LAST_PART = "This is the last part of what is named below. Finish whatever of that the other parts have left."
_BOX = re.compile(r"\[[^\[\]]{0,8}\]")


@dataclass(eq=False)
class _Task:
    """A checkbox that is a task, with its place among the others."""

    line: int
    item: Item
    id: str
    title: str
    is_parallel: bool
    is_wanted: bool  # neither optional nor set aside
    key: str = ""
    digest: str = ""
    parent: "_Task | None" = None
    children: "list[_Task]" = field(default_factory=list)  # those that are wanted
    boxes: list[int] = field(default_factory=list)  # the lines of the boxes in its details


class TaskList:
    """A parsed list of tasks. `tool` is what its path says that it is."""

    def __init__(self, text: str, name: str, tool: ListTool = "Markdown") -> None:
        self._name, text = name, with_lf(text).replace("\xa0", " ")
        self._optional = {number for number, line in enumerate(text.split("\n")) if _OPTIONAL_MARK.match(line)}
        self._text = _OPTIONAL_MARK.sub(r"\1", text)
        self._rows, self._document = checklist.parse_rows(self._text, name), checklist.document_of(self._text)
        numbered = sum(bool(re.fullmatch(r"T\d{3}", row.id)) for row in self._rows.values())
        has_task_numbers = numbered * 2 > len(self._rows)
        self.tool: ListTool = "Spec Kit" if has_task_numbers and tool == "Markdown" else tool
        self._tasks = self._find_tasks()

    @property
    def other_text(self) -> str:
        """The text without the tasks that are wanted, and without headings that have nothing else under them."""
        inside = self._lines_of_tasks()
        text = "\n".join(line for number, line in enumerate(self._document.lines) if number not in inside)
        text = re.sub(r"(?m)^##+ .*\n(?=\s*+(?:^#|\Z))", "", f"{text}\n")
        return re.sub(r"\n{3,}", "\n\n", text).strip()

    @property
    def is_mostly_tasks(self) -> bool:
        """Whether the text is a checklist, and not a brief that has a few boxes."""
        skipped = {heading.line for heading in self._document.headings} | self._rows.keys()
        inside = self._lines_of_tasks()
        prose = sum(
            bool(line.strip()) for at, line in enumerate(self._document.lines) if at not in skipped and at not in inside
        )
        return bool(inside) and len(inside) >= prose

    def _lines_of_tasks(self) -> set[int]:
        return {
            at
            for task in self._tasks
            if task.is_wanted
            for at in range(task.line, block_end(self._document, task.line))
        }

    def entries(self) -> tuple[Entry, ...]:
        """Return the tasks with their dependencies. Raises FileError if those that it states do not fit together."""
        tasks = [task for task in self._tasks if not self._is_checkpoint(task)]
        if self.tool == "Markdown" and not self._is_sequence(tasks):
            checklist.validate_items(self._rows.items(), self._name)
            keys = {self._rows[line].id: task.key for task in tasks for line in (task.line, *task.boxes)}
            depends = {task: [keys[each] for each in task.item.needs if each in keys] for task in tasks}
        else:
            tasks.sort(key=self._place)
            depends = dict(self._by_order([task for task in tasks if _is_work(task) and not task.item.done]))
        return without_parents([self._to_entry(task, depends.get(task, ())) for task in tasks])

    def _is_sequence(self, tasks: Sequence[_Task]) -> bool:
        """Return whether a plain checklist is numbered and names no dependency, so that its order is binding."""
        is_numbered = any(task.id[:1].isdigit() or self._document.lines[task.line][:1].isdigit() for task in tasks)
        return is_numbered and not any(checklist.states_dependencies(task.item) for task in tasks)

    def identities(self) -> list[Entry]:
        """Return an entry for each task, with only the fields that identify it."""
        return [Entry(key=task.key, id=task.id, title=task.title, digest=task.digest) for task in self._tasks]

    def with_mark(self, text: str, key: str, *, done: bool) -> str:
        """Return this list's text, with its own line endings, with a task ticked or open.

        A parent is ticked once all its children are, and a checkpoint once all the tasks above it are.
        """
        task = next(task for task in self._tasks if task.key == key)
        marks = dict.fromkeys((task.line, *task.boxes), done)

        def is_done(each: _Task) -> bool:
            return marks.get(each.line, each.item.done)

        parent = task.parent
        while parent and (not done or all(map(is_done, parent.children))):
            marks[parent.line], parent = done, parent.parent
        is_all_done = True
        for each in self._tasks:
            if not self._is_checkpoint(each):
                is_all_done &= is_done(each) or not _is_work(each)
            elif each.line > task.line and is_all_done == done:
                marks[each.line] = done
        lines = split_lines(text)
        for number in (number for number, mark in marks.items() if self._rows[number].done != mark):
            lines[number] = _BOX.sub("[x]" if done else "[ ]", lines[number], count=1)
        return "".join(lines)

    def _find_tasks(self) -> list[_Task]:
        steps, outer = set(find_steps(self._document)), enclosing_rows(self._document)
        ids, uses = self._ids(), Counter[str]()
        owners: dict[int, _Task] = {}  # by line, also of the boxes in a task's details
        by_id: dict[str, _Task] = {}
        for line, item in self._rows.items():
            task_id, title = ids.get(line, ("", item.text.strip()))
            enclosing = owners.get(outer.get(line, -1))
            if enclosing and not task_id and (item.done or not enclosing.item.done):
                enclosing.boxes.append(line)
                owners[line] = enclosing
                continue
            if self.tool == "Spec Kit" and ids and not task_id:  # its template ends with a checklist about the list
                continue
            if parallel := _PARALLEL.match(title):
                title = parallel[1] + title[parallel.end() :]
            parent = enclosing or (by_id.get(task_id.rpartition(".")[0]) if "." in task_id else None)
            is_wanted = line in steps and line not in self._optional and (parent is None or parent.is_wanted)
            owners[line] = by_id[task_id] = task = _Task(line, item, task_id, title, bool(parallel), is_wanted)
            words = f"{alnum_key(parent.title) if parent else ''}/{alnum_key(title)}"
            uses.update((task_id, words))
            task.digest = digest_of(parent.title if parent else "", title, str(uses[words]))
            task.key = (task_id if uses[task_id] == 1 else f"{task_id}-{uses[task_id]}") if task_id else task.digest
            if parent and is_wanted and not self._is_checkpoint(task):
                task.parent = parent
                parent.children.append(task)
        return list(dict.fromkeys(owners.values()))

    def _ids(self) -> dict[int, tuple[str, str]]:
        """Return the id and the title of each row that has an id. A first word such as `OAuth2` is not enough."""
        needed = {each for row in self._rows.values() for each in row.needs}
        shapes = Counter(re.sub(r"\d.*", "", row.id) for row in self._rows.values() if " " not in row.id)
        found = {}
        for line, row in self._rows.items():
            if number := _NUMBER.match(row.text):
                found[line] = number[1], row.text[number.end() :]
            elif word := re.match(r"[*`\[]*([A-Za-z]+-?)\d[\w.-]*+(?=[*`\]]*(:?))", row.text):
                is_task_number = self.tool == "Spec Kit" and word[1] == "T"
                if is_task_number or word[2] or shapes[word[1]] > 1 or row.id in needed:
                    task_id = word[0].lstrip("*`[").rstrip(".")
                    found[line] = task_id, Item(row.text, False, id=task_id).title
            elif row.id in needed:
                found[line] = row.id, row.title
        return found

    def _is_checkpoint(self, task: _Task) -> bool:
        """Return whether the task only asks that the tests pass, which every landing does."""
        return not task.children and bool(_CHECKPOINT.match(task.title))

    def _heading_above(self, task: _Task) -> Heading | None:
        headings = self._document.headings
        above = reversed(range(bisect_right(headings, task.line, key=lambda heading: heading.line)))
        return next((headings[at] for at in above if headings[at].level > 1), None)

    def _place(self, task: _Task) -> tuple[int, int]:
        """Return a task's place in the order. Tests that are meant to fail cannot land, so they follow their code."""
        section = self._heading_above(task) if self.tool == "Spec Kit" else None
        if not (section and _TESTS_FIRST.search(section.title)):
            return task.line, 0
        phases = (each.line for each in self._document.headings if each.level <= 2 and each.line > task.line)
        if section.level == 2:
            next(phases, None)
        return next(phases, len(self._document.lines)), task.line

    def _by_order(self, tasks: Sequence[_Task]) -> Iterator[tuple[_Task, list[str]]]:
        """Yield each task with the keys of those just before it."""
        before: list[_Task] = []
        beside: list[_Task] = []
        for task in tasks:
            named = re.findall(
                r"[\w.]*\w", " ".join(re.findall(r"(?i)\b(?:depends|after|needs)\b.*", self._full_text(task)))
            )
            is_beside = beside and task.is_parallel and beside[-1].is_parallel and len(beside) < MAX_SIDE_BY_SIDE
            if not (is_beside and self._heading_above(task) is self._heading_above(beside[-1])):
                before, beside = beside, []
            yield task, [each.key for each in (*before, *(each for each in beside if each.id in named))]
            beside.append(task)

    def _full_text(self, task: _Task) -> str:
        return f"{task.title}\n{self._details(task)}"

    def _details(self, task: _Task) -> str:
        """Return the lines below the task's row, up to its first subtask."""
        below = range(task.line + 1, block_end(self._document, task.line))
        own = set(task.boxes)
        end = next((at for at in below if at in self._rows and at not in own), below.stop)
        return textwrap.dedent("\n".join(self._document.lines[below.start : end])).strip()

    def _to_entry(self, task: _Task, depends: Sequence[str]) -> Entry:
        # The entry has these lines as fields, and its dependencies may get other ids in the plan.
        details = self._details(task)
        if self.tool == "Markdown" and "```" not in details:
            details = re.sub(r"(?m)^(?:Depends:|Paths:|Check: `).*\n?", "", details).strip()
        parent, section = task.parent, self._heading_above(task)
        is_last_part = parent and task is parent.children[-1] and self._details(parent)
        notes = (
            f"It is in the section: {section.title}" if section and not parent else "",
            _LAST_PART if is_last_part else "",
        )
        state: EntryState = "done" if task.item.done else "open" if task.is_wanted else "postponed"
        named_paths = _FILE_PATH.findall(self._full_text(task)) if task.is_parallel else ()
        return Entry(
            key=task.key,
            id=task.id,
            title=task.title,
            details="\n\n".join(filter(None, (details, *notes))),
            state="dropped" if state == "postponed" and task.item.text.startswith("~~") else state,
            depends=tuple(depends),
            parent=parent.key if parent else "",
            paths=tuple(dict.fromkeys(task.item.listed("paths") or named_paths)),
            check=" && ".join(task.item.checks) if self.tool == "Markdown" else "",
            digest=task.digest,
        )


def _is_work(task: _Task) -> bool:
    return task.is_wanted and not task.children
