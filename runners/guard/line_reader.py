"""Finds the simple commands that a shell line would run, tracking `cd`, variables and piped data."""

import posixpath
import re
import time
from collections.abc import Sequence
from contextlib import suppress

from tree_sitter import Node

from runners.guard import wrappers
from runners.guard.command import DOWNLOADED, PIPE, UNKNOWN, ShellCommand, resolve_path
from runners.guard.expansion import MAX_PARTS, MAX_WORD, WordExpander
from runners.guard.predicted_output import predict_output
from runners.guard.rules.machine import FORK_BOMB
from runners.guard.scope import GuardScope
from runners.guard.shell_state import ShellState
from runners.guard.syntax import ParsedScript, parse_shell

_CPU_SECONDS = 0.5
_MAX_DEPTH = 80
_MAX_COMMANDS = 5000
_MAX_TEXT = 2_000_000  # characters that the rules must then read
_MAX_ITERATIONS = 20  # of a loop
_WRITE_OPERATORS = (">", ">>", ">|", "&>", "&>>", ">&")


def find_commands(line: str, scope: GuardScope) -> list[ShellCommand]:
    """Return the commands that the line would run, in order, with each wrapper before the command it wraps.

    If the line exceeds the time or size limits, return the commands found so far.
    """
    reader = _LineReader(scope.workspace)
    with suppress(_LimitExceeded, RecursionError):
        reader.read(line, ShellState.starting_in(scope.cwd), "")
    return reader.commands


class _LimitExceeded(Exception):
    pass


class _LineReader:
    """Walks a syntax tree and collects its commands. The visiting methods return the node's predicted stdout."""

    script: ParsedScript

    def __init__(self, workspace: str) -> None:
        self.workspace = workspace
        self.commands: list[ShellCommand] = []
        self.deadline = time.thread_time() + _CPU_SECONDS
        self.depth = 0
        self.text_size = 0

    def read(self, text: str, shell: ShellState, stdin: str) -> str:
        script = parse_shell(text, self.deadline)
        return self._visit_in_script(script, script.root, shell, stdin) if script else UNKNOWN

    def _visit_in_script(self, script: ParsedScript, node: Node, shell: ShellState, stdin: str) -> str:
        outer, self.script = getattr(self, "script", script), script
        output = self._visit(node, shell, stdin)
        self.script = outer
        return output

    def _visit(self, node: Node, shell: ShellState, stdin: str, redirects: Sequence[Node] = ()) -> str:
        self._check_limits()
        if self.depth > _MAX_DEPTH:
            return UNKNOWN
        self.depth += 1
        output = self._visit_statement(node, shell, stdin, redirects)
        self.depth -= 1
        return output

    def _check_limits(self) -> None:
        if len(self.commands) > _MAX_COMMANDS or self.text_size > _MAX_TEXT or time.thread_time() > self.deadline:
            raise _LimitExceeded

    def _visit_statement(self, node: Node, shell: ShellState, stdin: str, redirects: Sequence[Node]) -> str:
        # The grammar attaches a redirection to a whole list or pipeline, but it belongs to the last command.
        match node.type:
            case "redirected_statement" if body := node.child_by_field_name("body"):
                return self._visit(body, shell, stdin, [*_redirect_nodes(node), *redirects])
            case "list" | "negated_command" if parts := _flatten(node):
                output = "".join(self._visit(part, shell, stdin) for part in parts[:-1])
                return output + self._visit(parts[-1], shell, stdin, redirects)
            case "pipeline" if parts := _flatten(node):
                for part in parts[:-1]:
                    stdin = self._visit(part, shell.copy(), stdin)
                return self._visit(parts[-1], shell, stdin, redirects)
        if node.type in ("command", "redirected_statement"):
            redirects = [*_redirect_nodes(node), *redirects]
        stdin, outputs, trailing_args = self._apply_redirects(redirects, shell, stdin)
        if outputs:
            appended = [file for file, appends in outputs.items() if appends]
            self.commands.append(ShellCommand("", (), shell.cwd, outputs=list(outputs), appended=appended))
        if node.type == "command":
            output = self._visit_command(node, shell, stdin, trailing_args)
        else:
            output = self._visit_compound(node, shell, stdin)
        return self._visit_after_heredocs(redirects, shell, output)

    def _apply_redirects(
        self, redirects: Sequence[Node], shell: ShellState, stdin: str
    ) -> tuple[str, dict[str, bool], list[str]]:
        """Return the redirected stdin, whether each file written is appended to, and the arguments that follow."""
        expander = self._expander(shell, stdin)
        outputs: dict[str, bool] = {}
        trailing_args: list[str] = []
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                stdin = expander.expand_heredoc(redirect)
                trailing_args += expander.expand_words(redirect.children_by_field_name("argument"))
            elif redirect.type == "herestring_redirect":
                stdin = expander.expand_value(redirect.children[-1])
            elif words := expander.expand_words(redirect.children_by_field_name("destination")):
                operator = next((child.type for child in redirect.children if not child.is_named), "")
                trailing_args += words[1:]
                if operator == "<":
                    stdin = words[0][1:] if words[0].startswith(PIPE) else UNKNOWN
                elif operator in _WRITE_OPERATORS and not (operator == ">&" and words[0].isdigit()):
                    outputs[words[0]] = operator.endswith(">>") and outputs.get(words[0], True)
        return stdin, outputs, trailing_args

    def _visit_after_heredocs(self, redirects: Sequence[Node], shell: ShellState, output: str) -> str:
        """Visit the rest of each heredoc's first line, which the grammar puts inside the redirection."""
        for heredoc in (redirect for redirect in redirects if redirect.type == "heredoc_redirect"):
            for child in heredoc.named_children:
                if child.type == "pipeline":
                    output = self._visit(child, shell, output)
            if right := heredoc.child_by_field_name("right"):
                output += self._visit(right, shell, "")
        return output

    def _visit_compound(self, node: Node, shell: ShellState, stdin: str) -> str:
        field = node.child_by_field_name
        match node.type:
            case "comment" | "redirected_statement" | "heredoc_body":
                return ""
            case "variable_assignment":
                value = self._expander(shell, stdin).expand_value(field("value"))
                shell.variables[self.script.text(field("name"))] = value
                return ""
            case "function_definition" if body := field("body"):
                name = self.script.text(field("name"))
                if f"{name}|{name}&" in re.sub(r"\s+|&&", "", self.script.text(body)):
                    self.commands.append(ShellCommand(FORK_BOMB, (), shell.cwd))
                self._visit(body, shell.copy(), "")  # it may be called in ways that the line does not show
                shell.functions[name] = (self.script, body)
                return ""
            case "for_statement" if body := field("body"):
                output = ""
                values = self._expander(shell, stdin).expand_words(node.children_by_field_name("value"))
                for value in values[:_MAX_ITERATIONS] or [UNKNOWN]:
                    shell.variables[self.script.text(field("variable"))] = value
                    output = self._visit(body, shell, stdin)
                return output
            case "subshell" | "command_substitution" | "process_substitution":
                shell = shell.copy()
        output = ""
        for child in node.named_children:
            output += self._visit(child, shell, stdin)[:MAX_WORD]
            if child.has_error and "<<" in self.script.text(child):
                break  # the nodes after a misparsed heredoc may really be its body
        return output

    def _visit_command(self, node: Node, shell: ShellState, stdin: str, trailing_args: list[str]) -> str:
        nodes = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = self._expander(shell, stdin).expand_words(nodes) + trailing_args
        for child in node.named_children:
            if child.type == "variable_assignment":
                shell = shell.copy()
            if child.type in ("variable_assignment", "subshell"):  # the latter as in `time (...)`
                self._visit(child, shell, stdin)
        return self._simulate(words, shell, stdin)

    def _simulate(self, words: Sequence[str], shell: ShellState, stdin: str) -> str:
        self._check_limits()
        if not words:
            return ""
        words = words[:MAX_PARTS]
        self.text_size += len(stdin) + sum(map(len, words))
        program = DOWNLOADED if words[0].startswith(DOWNLOADED) else posixpath.basename(words[0])
        command = ShellCommand(program, words[1:], shell.cwd, stdin, git_dir=shell.variables.get("GIT_DIR"))
        self.commands.append(command)
        if function := shell.functions.pop(words[0], None):  # removed during the call, to stop recursion
            shell.set_arguments(command.args)
            output = self._visit_in_script(*function, shell, stdin)
            shell.functions[words[0]] = function
            return output
        shell.apply_builtin(command)
        outputs = [self._simulate_wrapped(inner, shell) for inner in wrappers.unwrap(command)]
        return "".join(outputs) if outputs else predict_output(command, self.workspace)

    def _simulate_wrapped(self, inner: wrappers.WrappedCommand, shell: ShellState) -> str:
        if not inner.same_shell:
            shell = shell.copy()
            shell.variables.update(inner.variables)
            if inner.folder:
                shell.change_directory(resolve_path(inner.folder, shell.cwd))
        if inner.script is None:
            return self._simulate(inner.words, shell, inner.stdin)
        if not inner.same_shell:
            shell.set_arguments(inner.words)
        return self.read(inner.script, shell, inner.stdin)

    def _expander(self, shell: ShellState, stdin: str) -> WordExpander:
        def read(part: Node | str) -> str:
            return self.read(part, shell.copy(), stdin) if isinstance(part, str) else self._visit(part, shell, stdin)

        return WordExpander(self.script, shell.variables, read)


def _redirect_nodes(node: Node) -> list[Node]:
    found: list[Node] = []
    for child in node.named_children:
        if child.type.endswith("_redirect"):
            found += [child, *_redirect_nodes(child)]
    return found


def _flatten(node: Node) -> list[Node]:
    """Return the parts of a list or pipeline, without recursion: `a && b && ...` nests as deep as it is long."""
    parts: list[Node] = []
    pending = [node]
    while pending:
        part = pending.pop()
        if part.type == node.type:
            pending += reversed(part.named_children)
        elif part.type != "comment":
            parts.append(part)
    return parts
