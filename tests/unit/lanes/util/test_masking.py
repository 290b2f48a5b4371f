import json

import pytest

from lanes.formats.markdown_escape import escape_markdown
from lanes.record.facts import CheckResult, EvidenceRecorded, RunSettled
from lanes.util.masking import learn_secrets, mask, mask_added, mask_fields
from lanes.util.secret_values import secrets_in_env_file, secrets_in_variables
from lanes.util.text import clip
from runners.process.log_masker import LogMasker

PASSWORD = 'Zq8v"Lm2$Rt/é7wKp4N'  # all of these are made up
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("USE_TOKEN", "true"),
        ("DB_PASSWORD", "postgres"),
        ("DB_PASSWORD", "password123"),
        ("SECRET_KEY", "dev-secret-key"),
        ("API_KEY", "xxxxxxxxxxxx"),
        ("API_KEY", "${OTHER_KEY}"),
        ("TOKEN_BUDGET", "20000000"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/keys/shop.json"),
        ("TOKEN_URL", "https://login.shop.io/oauth"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("DATABASE_URL", "postgres://app:postgres@db/shop"),
        ("REGION", "eu-central-1"),
    ],
)
def test_a_value_that_ordinary_text_may_hold_is_no_secret(name, value):
    assert not secrets_in_variables({name: value})


def test_secrets_are_found_in_urls_in_json_and_in_env_files():
    account = json.dumps({"type": "service_account", "private_key": f"-----BEGIN-----\n{KEY_LINE}\n-----END-----"})
    found = secrets_in_variables({"DB": "postgres://app:p%40ss7Wq2@localhost/x", "CREDENTIALS": account})
    assert found.items() >= {"p%40ss7Wq2": "DB", "p@ss7Wq2": "DB", KEY_LINE: "CREDENTIALS"}.items()
    assert "service_account" not in found

    text = (
        "# A_KEY=k9Lm2Rt1\nexport B_KEY='k9 #Lm2Rt'\nC_TOKEN=t7Wq2xZp # old\nSALT=a81bc07e55d1f3a2\nHOST=db-1.shop.io"
    )
    assert secrets_in_env_file(text) == {"k9 #Lm2Rt": "B_KEY", "t7Wq2xZp": "C_TOKEN", "a81bc07e55d1f3a2": "SALT"}


def test_a_secret_is_masked_escaped_or_cut_short_but_never_in_an_id():
    learn_secrets({PASSWORD: "DB_PASSWORD", "4f9a1c77e2": "CI_KEY"})
    assert mask(f"{PASSWORD} {json.dumps(PASSWORD)} Zq8v%22Lm2%24Rt%2F%C3%A97wKp4N") == '[secret] "[secret]" [secret]'
    assert mask(clip(f"with {PASSWORD}", 18) + " and…") == "with [secret]… and…"
    assert escape_markdown(PASSWORD) == r"\[secret\]"

    evidence = EvidenceRecorded("4f9a1c77e2", (CheckResult("make", "check", "failed", output=f"as {PASSWORD}"),))
    masked = mask_fields(evidence)
    assert (masked.run, masked.checks[0].output) == ("4f9a1c77e2", "as [secret]")
    clean = RunSettled("1", "accepted", "landed")
    assert mask_fields(clean) is clean

    before, after = "ours 4f9a1c77e2\r\n", f"ours 4f9a1c77e2\r\n{PASSWORD}\r\n"
    assert mask_added(before.encode("utf-16"), after.encode("utf-16")).decode("utf-16") == before + "[secret]\r\n"


def test_a_growing_log_is_masked_without_moving_a_byte(tmp_path):
    learn_secrets({PASSWORD: "DB_PASSWORD", "k9Lm2R": "PIN_KEY"})
    log, line = tmp_path / "log", json.dumps({"text": f"{PASSWORD} k9Lm2R"}).encode()
    masker = LogMasker([log, tmp_path / "missing", None])
    with log.open("ab", buffering=0) as file:
        for part in (b" " * (2**20 - 15) + line + b"\n", line[:15], line[15:]):
            file.write(part)
            masker.poll()
    assert log.stat().st_size == 2**20 - 14 + 2 * len(line)
    assert [json.loads(each)["text"] for each in log.read_text().splitlines()] == [f"[secret{'*' * 17}] [****]"] * 2
