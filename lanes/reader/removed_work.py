"""Finds out from git which landed work has been taken off the base, by a reset, an amend, a rebase or a revert.

Work whose commits were only rewritten is still there. So is work that later commits have merely changed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from lanes.record.landings import Landing, Removal
from lanes.repo.git import Git
from lanes.repo.patches import MAX_PATHSPECS, Patch, read_patches
from lanes.repo.reverts import LoggedCommit, id_lines, list_commits, reverts_in_force, written_blobs
from lanes.util.globs import matches

_Lines = Counter[tuple[str, str]]  # each changed line, with its path


class RemovalFinder:
    """Compares landings with one commit of the base. It starts a fixed number of git processes, however many."""

    def __init__(self, git: Git, tip: str, landings: Sequence[Landing], notes: tuple[str, ...]) -> None:
        """`landings` are all that the record has, oldest first. `notes` are the globs of the loops' own notes."""
        self._git, self._tip, self._landings, self._notes = git, tip, landings, notes
        self._landed = {commit for landing in landings for commit in landing.commits}

    def unnamed_reverts(self, log: Sequence[LoggedCommit]) -> dict[str, list[str]]:
        """Map each commit of the operator's that puts back all the files of a landing to that landing's commits."""
        position = {each.sha: index for index, each in enumerate(log)}
        theirs = [each.sha for each in log if each.sha not in self._landed and not each.is_bookkeeping]
        blobs = written_blobs(self._git, theirs)
        writers: dict[tuple[str, str], list[str]] = defaultdict(list)
        for commit, written in blobs.items():
            for entry in written.items():
                writers[entry].append(commit)
        found: dict[str, list[str]] = defaultdict(list)
        for landing in self._landings:
            for commit in writers.get(min(landing.replaced.items()), ()) if landing.replaced else ():
                is_later = position[commit] < position.get(landing.commits[-1], len(log))
                if is_later and landing.replaced.items() <= blobs[commit].items():
                    found[commit] += landing.commits
        return found

    def find(self, suspects: Sequence[Landing]) -> tuple[dict[str, Removal], list[Landing]]:
        """Return the removals among `suspects` by run, and the landings whose commits git no longer has."""
        commits = list(dict.fromkeys(commit for each in suspects for commit in each.commits))
        stored = set(self._object_ids(commits))
        pruned = [each for each in suspects if not stored.issuperset(each.commits)]
        suspects = [each for each in suspects if stored.issuperset(each.commits)]
        if not suspects:
            return {}, pruned
        after_first = self._tip, "--not", f"{suspects[0].commits[0]}^@"
        log = list_commits(self._git, *after_first)
        # Verdicts need not come in the order of their commits, least of all those of one batch.
        if earlier := self._on_base(
            {commit for each in suspects for commit in each.commits} - {each.sha for each in log}
        ):
            after_first = self._tip, "--not", f"{self._git('merge-base', '--octopus', *earlier)}^@"
            log = list_commits(self._git, *after_first)
        forms = {each.sha: [each.sha] for each in log}  # the commits of the base that have each commit's change
        if missing := [commit for commit in commits if commit in stored and commit not in forms]:
            forms |= self._successors(missing, after_first)
        reverted_by = reverts_in_force(log, self._landed, self._later_reverts(log, forms))
        removals = {each.run: self._removal(each, forms, reverted_by, log) for each in suspects}
        return {run: removal for run, removal in removals.items() if removal}, pruned

    def is_as_before(self, landing: Landing) -> bool:
        """Return whether the base has all the landing's files as they were before it."""
        names = [f"{self._tip}:{path}" for path in landing.replaced if "\n" not in path]
        return bool(names) and self._object_ids(names) == list(landing.replaced.values())

    def _on_base(self, commits: set[str]) -> set[str]:
        if not commits:
            return set()
        return commits - {*self._git("rev-list", "--stdin", stdin=id_lines([*commits, f"^{self._tip}"])).split()}

    def _object_ids(self, names: Sequence[str]) -> list[str]:
        """Return the id of each named object, or "" if there is none."""
        output = self._git("cat-file", "--batch-check=%(objectname)", stdin=id_lines(names))
        return ["" if " " in line else line for line in output.split("\n")]

    def _later_reverts(self, log: Sequence[LoggedCommit], forms: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """Return the unnamed reverts, without those that only seem so because the base was rewritten."""
        position = {each.sha: index for index, each in enumerate(log)}
        rewritten = {form for commit in self._landed for form in forms.get(commit, ())}
        return {
            revert: [each for each in targets if all(position[revert] < position[form] for form in forms.get(each, ()))]
            for revert, targets in self.unnamed_reverts(log).items()
            if revert not in rewritten
        }

    def _removal(
        self,
        landing: Landing,
        forms: Mapping[str, list[str]],
        reverted_by: Mapping[str, str],
        log: Sequence[LoggedCommit],
    ) -> Removal | None:
        gone: dict[str, str] = {}  # with the commit that reverts it, if any
        for commit in landing.commits:
            revert = next((reverted_by[each] for each in (commit, *forms.get(commit, ())) if each in reverted_by), "")
            is_own_revert = any(revert in forms.get(each, ()) for each in landing.commits)
            if commit not in forms or (revert and not is_own_revert):
                gone[commit] = revert
        work = landing.commits
        if 0 < len(gone) < len(work):  # the loss of its notes alone does not count
            changed = written_blobs(self._git, work)
            work = tuple(each for each in work if self._without_notes(changed.get(each, ()))) or work
        if not (reverts := [gone[commit] for commit in work if commit in gone]):
            return None
        revert = max(reverts)
        by_lane = any(revert in forms.get(commit, ()) for commit in self._landed)
        by_lane = by_lane or any(each.sha == revert and each.is_bookkeeping for each in log)
        return Removal(landing.worker, landing.at, revert, len(reverts) < len(work), by_lane)

    def _without_notes(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not matches(path, self._notes)]

    def _successors(self, missing: Collection[str], revisions: Sequence[str]) -> dict[str, list[str]]:
        """Map each missing commit whose change is still on the base to the commits that have it."""
        old = read_patches(self._git, "--topo-order", "--stdin", stdin=id_lines([*missing, f"^{self._tip}"]))
        paths = {path for patch in old for path in patch.lines}
        can_filter = len(paths) <= MAX_PATHSPECS and not any(path.startswith('"') for path in paths)
        # A later run that does the same work again does not bring back the earlier run's.
        new = read_patches(self._git, *revisions, "--", *(paths if can_filter else ())) if paths else []
        new = [patch for patch in new if patch.commit not in self._landed]
        order = {commit: index for index, each in enumerate(self._landings) for commit in each.commits}
        lines = {patch.commit: self._lines_of(patch) for patch in old}
        for landing in self._landings:
            _cancel_opposites([lines[commit] for commit in landing.commits if commit in lines])
        taken_back, earlier = {}, Counter[tuple[str, str]]()
        for patch in old:
            taken_back[patch.commit] = lines[patch.commit] & earlier
            earlier.update(_opposite(lines[patch.commit]))

        def match(squash: str | None) -> dict[str, list[str]]:
            pool = _LinePool(new, squash)
            found = (
                (each, pool.take(each, lines[each.commit], taken_back[each.commit]))
                for each in _newest_first(old, order)
            )
            return {patch.commit: successors for patch, successors in found if successors}

        if (found := match(None)) and len(found) < len(old):
            found = match(next(iter(found.values()))[0])
        for landing in self._landings:  # a merge, or a commit with no lasting change, goes with the rest of its work
            if successors := [form for commit in landing.commits for form in found.get(commit, ())]:
                found |= {each: successors for each in landing.commits if each in missing and not lines.get(each)}
        return {commit: found[commit] for commit in missing if commit in found}

    def _lines_of(self, patch: Patch) -> _Lines:
        """Return the lines by which a commit is recognised: if it has others, none of notes and none of file modes."""
        found: _Lines = Counter()
        for path in self._without_notes(patch.lines) or patch.lines:
            content = {line: count for line, count in patch.lines[path].items() if line[0] in "+-"}
            found.update({(path, line): count for line, count in (content or patch.lines[path]).items()})
        return found


class _LinePool:
    """The changed lines of the base's rewritten commits. Each can stand for a line of only one old commit."""

    def __init__(self, patches: Sequence[Patch], squash: str | None) -> None:
        """`squash` is taken to have the changes that cancel each other out, and so show in no commit."""
        self._squash = squash
        self._holders: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_authorship: dict[str, list[Patch]] = defaultdict(list)
        for patch in patches:
            self._by_authorship[patch.authorship].append(patch)
            for path, lines in patch.lines.items():
                for line in lines.elements():
                    self._holders[path, line].append(patch.commit)
        self._taken: set[str] = set()

    def take(self, old: Patch, lines: _Lines, taken_back: _Lines) -> list[str]:
        """Return the commit that has most of these lines, or else an edited version of the old commit, or none.

        The lines in `taken_back` cancel those of earlier old commits, so a squash lacks them.
        """
        available = Counter({key: min(count, len(self._holders[key])) for key, count in lines.items()})
        expected = (lines - taken_back) | available
        if 2 * available.total() > expected.total():
            holders = Counter(self._holders[key].pop() for key in available.elements())
            successors = [holders.most_common(1)[0][0]]
        elif lines and not expected and not any(self._holders[key] for key in _opposite(lines)):
            successors = [self._squash] if self._squash else []
        else:
            paths = {path for path, _ in lines}
            same = (each for each in self._by_authorship[old.authorship] if each.commit not in self._taken)
            successors = [each.commit for each in same if paths & each.lines.keys()][-1:]
        if successors:
            self._taken.update(successors)
            for key in _opposite(lines).elements():  # a squash shows neither a line that was replaced nor its removal
                self._holders[key].append(successors[0])
        return successors


def _newest_first(patches: Sequence[Patch], order: Mapping[str, int]) -> list[Patch]:
    """Sort commits of several abandoned histories by when they landed. Any other goes with its next landed child."""
    ranked, rank = [], len(order)
    for patch in reversed(patches):
        rank = order.get(patch.commit, rank)
        ranked.append((rank, patch))
    return [patch for _, patch in sorted(ranked, key=lambda each: -each[0])]


def _opposite(lines: _Lines) -> _Lines:
    signs = {"+": "-", "-": "+"}
    return Counter({(path, signs[line[0]] + line[1:]): n for (path, line), n in lines.items() if line[0] in signs})


def _cancel_opposites(commits: Sequence[_Lines]) -> None:
    """Remove the changes that a later one of these commits takes back."""
    for index, earlier in enumerate(commits):
        for later in commits[index + 1 :]:
            both = earlier & _opposite(later)
            earlier -= both
            later -= _opposite(both)
