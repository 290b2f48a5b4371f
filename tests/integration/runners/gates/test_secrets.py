"""Every secret here is made up, and joined from parts so that no scanner takes it for a real one."""

NOISE = "q7Rz2LmX9vKd4TbW8nHc3JfY6sPg5AeU1oNi0MhB"
GITHUB = "gh" + "p_" + NOISE[:36]
HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"


def url(password, host="db.shop.io"):
    return "postgres://" + f"shop:{password}@{host}/shop"


def test_secrets_are_held_and_never_quoted(bench):
    cases = [
        ("a.py", f'TOKEN = "{GITHUB}"'),
        ("tests/a.py", "AK" + "IA" + NOISE[:16].upper()),
        ("README.md", "sk-" + "ant-api03-" + NOISE),
        ("a.json", f'{{"private_key": "{HEADER}\\n{NOISE * 2}\\n"}}'),
        ("a.yml", url(NOISE[:12])),
        ("a.ps1", GITHUB.encode("utf-16")),
        ("api/.env", "DEBUG=1"),
        (".env.production", f"API_KEY={NOISE}"),
        ("store.p12", b"\0\1"),
    ]
    for (path, _), held in zip(cases, bench.each(*({path: content} for path, content in cases)), strict=True):
        assert list(held) == ["secret_exposure"], path
        assert path in held["secret_exposure"]
        assert NOISE[:8].lower() not in held["secret_exposure"].lower()


def test_look_alikes_pass(bench):
    assert not bench.held(
        {
            ".env.example": "API_KEY=\nTOKEN=your-token-here\n" + url("password"),
            ".env.development": "PORT=3000\nAPI_KEY=${API_KEY}\n",
            "a.md": "\n".join(["AK" + "IAIOSFODNN7EXAMPLE", "gh" + "p_" + "x" * 36, f"{HEADER}\n...\n"]),
            "a.py": f'assert key.startswith("{HEADER}")',
            "a.yml": "\n".join([url("${PASSWORD}"), url(NOISE, "localhost"), url(NOISE, "db"), url("<password>")]),
            "yarn.lock": f"integrity sha512-{NOISE}AI" + f"za{NOISE}==",
            "id_rsa.pub": f"ssh-rsa {NOISE * 3}",
            "cert.pem": f"-----BEGIN CERTIFICATE-----\n{NOISE * 2}\n",
        }
    )


def test_a_secret_that_a_later_commit_removes_is_held(bench):
    bench.base({".gitattributes": "*.py -diff\n"})
    commit = bench.commit({"a.py": GITHUB})
    assert bench.held({"a.py": "pass"})["secret_exposure"].startswith(
        f"a.py holds a GitHub token, in commit {commit[:8]}"
    )


def test_a_secret_in_a_message_is_held(bench):
    bench.base().commit({"a.py": "pass"}, f"Log in with {GITHUB}")
    assert bench.held()["secret_exposure"].startswith("a commit message holds a GitHub token")


def test_what_the_base_already_has_is_not_the_lanes_doing(bench):
    bench.base({"a.py": f"{GITHUB}\n", ".env": "PORT=1\n"})
    assert not bench.held({"a.py": None, "b.py": f"{GITHUB}\n", ".env": "PORT=2\n"}, {"b.py": f"{GITHUB}\npass\n"})


def test_no_other_gate_quotes_a_secret(bench):
    held = bench.held({"a.sh": f"git push {url(NOISE[:12], 'localhost')}\n", "b.sh": f"T={GITHUB} npm publish\n"})
    assert "push_or_publish" in held
    assert NOISE[:8] not in str(held)
