"""Rules against commands that change something on another machine, or cost money."""

import re
from collections.abc import Iterator

from runners.guard.command import RuleMatch, ShellCommand, for_display, is_known, parse_args
from runners.guard.subcommands import is_dry_run, match_subcommand

_SUBCOMMANDS = {
    **dict.fromkeys(
        ("terraform", "tofu", "terragrunt"), "apply, destroy, import, taint, state rm, state mv, state push"
    ),
    **dict.fromkeys(
        ("kubectl", "oc"),
        "apply, create, delete, replace, patch, edit, scale, set, run, expose, drain, cordon, label, annotate, taint, "
        "rollout restart, rollout undo",
    ),
    **dict.fromkeys(("fly", "flyctl"), "deploy, launch, destroy, scale count, scale vm, secrets set, apps destroy"),
    **dict.fromkeys(("cdk", "sam", "serverless", "sls", "netlify", "firebase"), "deploy, destroy, delete, remove"),
    "helm": "install, upgrade, uninstall, delete, rollback",
    "pulumi": "up, destroy",
    "vercel": "deploy, promote, rollback, remove, rm, env add, env rm",
    "wrangler": "deploy, publish, delete, pages deploy, secret put",
    "railway": "up",
    "gsutil": "rm, mb, rb, mv",
    "gh": "repo delete, workflow run, secret set",
}
_CLOUD_CLIS = ("aws", "gcloud", "az", "doctl", "eksctl")
_CLOUD_VALUE_OPTIONS = "--profile --region --output -o --project --endpoint-url --query --subscription --format --zone"
_CLOUD_CHANGES = (
    r"(create|delete|update|put|deploy|terminate|start|stop|reboot|restart|modify|attach|detach|remove|add|set|resize"
    r"|scale|invoke|publish|send|register|deregister|authorize|revoke|associate|enable|disable|restore|purchase|submit"
    r"|upload|patch|rm|mb|rb|up)(-.*)?|run-.*"
)
_CLOUD_READS = r"(list|describe|show|get|read|ls|wait)(-.*)?|help|config|configure|account|components|auth"
_SSH_VALUE_OPTIONS = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_CURL_BODY = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form -T --upload-file"
_CURL_VALUE_OPTIONS = f"""{_CURL_BODY} -X --request -H --header -o --output -u --user -A --user-agent -b --cookie
    -c -e -m --cookie-jar --max-time --connect-timeout --retry --retry-delay -w --write-out -x --proxy --url --cacert
    --cert --key --resolve -D --dump-header -K --config --unix-socket --referer"""
_WGET_BODY = "--post-data --post-file --body-data --body-file"
_LOOPBACK = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?")


def check(command: ShellCommand, scope: object) -> Iterator[RuleMatch]:
    name = match_subcommand(command, _SUBCOMMANDS) or _mutating_cloud_command(command)
    if name and not is_dry_run(command):
        yield RuleMatch("network_or_spend", f"`{name}` changes live resources", "leave that to the operator")
    for host in map(_host, _destinations(command)):
        if _is_remote(host):
            yield RuleMatch(
                "network_or_spend",
                f"`{command.program}` would act on {for_display(host)}",
                "leave that to the operator",
            )


def _mutating_cloud_command(command: ShellCommand) -> str | None:
    if command.program.partition("@")[0] == "vercel":
        parsed = parse_args(command.args, "-t --token -S --scope --cwd -e --env")
        deploys = parsed.operand(0) in ("", ".") and not parsed.has("-v --version -h")
        return "vercel" if deploys else None
    if command.program not in _CLOUD_CLIS:
        return None
    parsed = parse_args(command.args, _CLOUD_VALUE_OPTIONS)
    if any(not _is_remote(_host(url)) for url in parsed.values("--endpoint-url")):
        return None
    for count, word in enumerate(parsed.operands[: 2 if command.program == "aws" else 5], 1):
        if re.fullmatch(_CLOUD_READS, word):
            return None
        copies = word in ("cp", "sync", "rsync") and any("://" in each for each in parsed.operands[count + 1 :])
        if copies or word == "mv" or (count > 1 and re.fullmatch(_CLOUD_CHANGES, word)):
            return for_display(" ".join([command.program, *parsed.operands[:count]]))
    return None


def _destinations(command: ShellCommand) -> list[str]:
    """Return the addresses that the command logs in to or sends data to."""
    match command.program:
        case "ssh" | "sftp":
            parsed = parse_args(command.args, f"{_SSH_VALUE_OPTIONS} -P", options_first=True)
            return [] if parsed.has("-G -V") else parsed.operands[:1]
        case "scp" | "rsync":
            parsed = parse_args(command.args, "-e --rsh --exclude" if command.program == "rsync" else "-i -o -P -F -J")
            if not parsed.has("-n --dry-run"):
                return [word for word in parsed.operands[-1:] if re.match("[^/]+:", word)]
        case "curl":
            parsed = parse_args(command.args, _CURL_VALUE_OPTIONS)
            changes = any(
                method.upper() in ("POST", "PUT", "PATCH", "DELETE") for method in parsed.values("-X --request")
            )
            if (changes or parsed.has(_CURL_BODY)) and not parsed.has("-G --get --unix-socket"):
                return [url for url in parsed.operands + parsed.values("--url") if "." in url or "://" in url]
        case "wget" if (parsed := parse_args(command.args, f"{_WGET_BODY} --header")).has(_WGET_BODY):
            return [url for url in parsed.operands if "://" in url]
    return []


def _host(address: str) -> str:
    authority = re.split("[/?#]", re.sub(r"^\w+://", "", address), maxsplit=1)[0].rpartition("@")[2]
    return (authority.partition("]")[0] + "]" if authority.startswith("[") else authority.partition(":")[0]).lower()


def _is_remote(host: str) -> bool:
    return bool(host) and is_known(host) and not _LOOPBACK.fullmatch(host)
