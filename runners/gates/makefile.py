"""Parses a Makefile without running make."""

import re

from lanes.pattern import Pattern

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")

_ASSIGNMENT = Pattern(r"(?:(?:export|override) +)*([\w.-]+)\s*([:+?!]*)=\s*(.*)")
_RULE = Pattern(r"([^\s#:=][^#:=]*)::?(?!=)([^;#]*)(?:;(.*))?")
_REFERENCE = Pattern(r"(?<!\$)\$[({]([\w.-]+)[)}]")
_DEEPEST, _LONGEST = 5, 20_000  # variables may refer to each other without end


class Makefile:
    """The recipes, prerequisites and variables of a Makefile. Includes and conditionals are not evaluated."""

    def __init__(self, text: str) -> None:
        self.recipes: dict[str, list[str]] = {}
        self._needs: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        targets: list[str] = []
        for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
            if line.startswith("\t"):
                self._add(targets, line)
            elif assignment := _ASSIGNMENT.match(line.strip()):
                name, operator, value = assignment.groups()
                earlier = self._variables.get(name, "") if operator == "+" else ""
                self._variables[name] = f"{earlier} {value.partition(' #')[0]}".strip()
            elif rule := _RULE.match(line):
                targets = rule[1].split()
                for target in targets:
                    self.recipes.setdefault(target, [])
                    self._needs[target] = f"{self._needs.get(target, '')} {rule[2]}"
                self._add(targets, rule[3] or "")

    @property
    def default_goal(self) -> str:
        first = next((target for target in self.recipes if not target.startswith(".")), "")
        return self._variables.get(".DEFAULT_GOAL", first)

    def prerequisites(self, target: str) -> list[str]:
        return self.expanded(self._needs[target]).split()

    def expanded(self, line: str) -> str:
        """Return the line with references to known variables expanded."""
        for _ in range(_DEEPEST):
            line = _REFERENCE.sub(lambda found: self._variables.get(found[1], found[0]), line[:_LONGEST])
        return line

    def _add(self, targets: list[str], line: str) -> None:
        if line.strip() and not line.lstrip("\t @").startswith("#"):
            for target in targets:
                self.recipes[target].append(" ".join(line.split()))
