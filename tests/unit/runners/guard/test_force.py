"""The lines are only parsed, never run."""

import pytest

from runners.guard import GuardScope, check_shell_line

SCOPE = GuardScope("/srv/lane", "/srv/lane", "lane", allow=["push"], checkout="/srv/shop", deny_force=True)


@pytest.mark.parametrize(
    "line",
    [
        "npm install --force",
        "true && sh -c 'npm audit fix --force=true'",
        "npm run reset -- --force",
        "git add --force .env",
        "git push --force",
        "git push -uf origin main",
        "git push origin +main",
    ],
)
def test_a_bare_force_is_denied_only_with_the_setting(line):
    assert check_shell_line(line, SCOPE).remedy == "`deny_force: false`"
    assert check_shell_line(line, SCOPE._replace(deny_force=False)) is None


@pytest.mark.parametrize(
    "line",
    [
        "git push --force-with-lease",
        "ruff check --force-exclude",
        "git commit -m --force",
        "git commit -m 'Drop --force'",
        "grep -r -- --force docs; git grep -e --force; echo --force",
        "rm -f a",
    ],
)
def test_a_narrower_option_or_a_mention_passes(line):
    assert check_shell_line(line, SCOPE) is None
