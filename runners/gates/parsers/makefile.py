"""Parses a Makefile without running make."""

import re

_ASSIGNMENT = re.compile(r"(?:(?:export|override) +)*([\w.-]+)\s*([:+?!]*)=\s*(.*)")
_RULE = re.compile(r"([^\s#:=][^#:=]*)::?(?!=)([^;#]*)(?:;(.*))?")
_REFERENCE = re.compile(r"(?<!\$)\$[({]([\w.-]+)[)}]")
_MAX_EXPANSION_DEPTH, _MAX_LINE_LENGTH = 5, 20_000  # variables may refer to each other without end


class Makefile:
    """The recipes, prerequisites and variables of a Makefile. Includes and conditionals are not evaluated."""

    def __init__(self, text: str) -> None:
        self.recipes: dict[str, list[str]] = {}
        self._prerequisites: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        targets: list[str] = []
        for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
            if line.startswith("\t"):
                self._add_recipe_line(targets, line)
            elif assignment := _ASSIGNMENT.match(line.strip()):
                name, operator, value = assignment.groups()
                earlier = self._variables.get(name, "") if operator == "+" else ""
                self._variables[name] = f"{earlier} {value.partition(' #')[0]}".strip()
            elif rule := _RULE.match(line):
                targets = rule[1].split()
                for target in targets:
                    self.recipes.setdefault(target, [])
                    self._prerequisites[target] = f"{self._prerequisites.get(target, '')} {rule[2]}"
                self._add_recipe_line(targets, rule[3] or "")

    @property
    def default_goal(self) -> str:
        first = next((target for target in self.recipes if not target.startswith(".")), "")
        return self._variables.get(".DEFAULT_GOAL", first)

    def prerequisites(self, target: str) -> list[str]:
        return self.expand(self._prerequisites[target]).split()

    def expand(self, line: str) -> str:
        """Return the line with references to known variables expanded."""
        for _ in range(_MAX_EXPANSION_DEPTH):
            line = _REFERENCE.sub(lambda found: self._variables.get(found[1], found[0]), line[:_MAX_LINE_LENGTH])
        return line

    def _add_recipe_line(self, targets: list[str], line: str) -> None:
        if line.strip() and not line.lstrip("\t @").startswith("#"):
            for target in targets:
                self.recipes[target].append(" ".join(line.split()))
