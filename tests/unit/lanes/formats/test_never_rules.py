import pytest

from lanes.formats.never_rules import parse_never_rules


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Never use `pip`; use `uv`", ["pip"]),
        ("Use `uv`, never `pip`.", ["pip"]),
        ("- **NEVER** use `npm` or `yarn`, use `pnpm` instead", ["npm", "yarn"]),
        ("Never run\n`terraform apply` (use `terraform plan` if unsure).", ["terraform apply"]),
        ("Never edit or delete files in `db/schema/**`. Never touch `.env`.", ["db/schema/**", ".env"]),
        ("## Never\n- Run `make deploy`\n- `git push -f`\n\n## Always\n- Run `make`", ["make deploy", "git push -f"]),
        ("**Never:**\n\n1. Modify `Dockerfile`\n\nThen\n- edit `a.py`", ["Dockerfile"]),
        ("Never commit without running `pytest`", []),
        ("Never run `git commit` unless the tests pass", []),
        ("Never run `git rebase` on `main`", []),
        ("Never push to `main`. Never commit to `main`.", []),
        ("Never put secrets in `config.py`", []),
        ("Never use `Any`, `eval()`, `console.log` or `import *`", []),
        ("```\nNever run `make`\n```", []),
    ],
)
def test_only_what_a_rule_forbids_outright_is_offered(text, rules):
    assert list(parse_never_rules(text)) == rules
