"""The rule against commands that publish a package, an image, a release or a pull request."""

from collections.abc import Iterator

from runners.guard.command import RuleMatch, ShellCommand
from runners.guard.subcommands import is_dry_run, match_subcommand

_IMAGE_SUBCOMMANDS = "push, image push, compose push, manifest push"
_SUBCOMMANDS = {
    **dict.fromkeys(("npm", "pnpm", "bun"), "publish, unpublish"),
    **dict.fromkeys(("uv", "poetry", "pdm", "hatch", "flit", "lerna", "changeset", "vsce"), "publish"),
    **dict.fromkeys(("docker", "podman"), _IMAGE_SUBCOMMANDS),
    "yarn": "publish, npm publish, workspace * publish",
    "cargo": "publish, yank",
    "twine": "upload, publish",
    "gem": "push, publish, yank",
    "helm": "push",
    "dotnet": "nuget push",
    "gh": "release create, release upload, release edit, release delete, pr create, pr merge, repo create, gist create",
}


def check(command: ShellCommand, scope: object) -> Iterator[RuleMatch]:
    name = match_subcommand(command, _SUBCOMMANDS)
    if (
        command.program == "docker"
        and "--push" in command.args
        and match_subcommand(command, {"docker": "build, buildx"})
    ):
        name = "docker build --push"
    if name and not is_dry_run(command) and not (command.program == "cargo" and "-n" in command.args):
        yield RuleMatch("publish", f"`{name}` publishes", "leave that to the operator")
