"""The entry point. Our packages have generic names, so it first makes sure that they are the ones imported."""

import os
import sys


def main() -> int:
    """Take the working folder and PYTHONPATH off the import path, then run the command line."""
    home = os.path.dirname(os.path.abspath(__file__))
    # With PYTHONPATH=. a repository's own `lanes/` or `yaml.py` would run in place of ours.
    inherited = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", home).split(os.pathsep)}
    foreign = (inherited | {os.path.abspath("")}) - {home, os.path.dirname(os.__file__)}
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) not in foreign]
    if home not in sys.path:
        sys.path.append(home)

    if sys.argv[1:2] == ["_hook"]:  # runs at every tool call of every agent, so it skips the argument parser
        from runners.hooks.entry import handle_run_hook

        return handle_run_hook(sys.argv[2])

    from tui.cli.main import main as run_command

    return run_command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
