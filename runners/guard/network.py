"""Rules against commands that change something on another machine, or cost money."""

import re
from collections.abc import Iterator

from lanes.pattern import Pattern
from runners.guard.command import Command, Finding, arguments, is_known, shown
from runners.guard.verbs import is_dry_run, verb_of

_VERBS = {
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
_CLOUDS = ("aws", "gcloud", "az", "doctl", "eksctl")
_CLOUD_VALUED = "--profile --region --output -o --project --endpoint-url --query --subscription --format --zone"
_CLOUD_CHANGES = Pattern(
    r"(create|delete|update|put|deploy|terminate|start|stop|reboot|restart|modify|attach|detach|remove|add|set|resize"
    r"|scale|invoke|publish|send|register|deregister|authorize|revoke|associate|enable|disable|restore|purchase|submit"
    r"|upload|patch|rm|mb|rb|up)(-.*)?|run-.*"
)
_CLOUD_READS = Pattern(r"(list|describe|show|get|read|ls|wait)(-.*)?|help|config|configure|account|components|auth")
_SSH_VALUED = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_CURL_BODY = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form -T --upload-file"
_CURL_VALUED = f"""{_CURL_BODY} -X --request -H --header -o --output -u --user -A --user-agent -b --cookie -c -e -m
    --cookie-jar --max-time --connect-timeout --retry --retry-delay -w --write-out -x --proxy --url --cacert --cert
    --key --resolve -D --dump-header -K --config --unix-socket --referer"""
_WGET_BODY = "--post-data --post-file --body-data --body-file"
_LOOPBACK = Pattern(r"(.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?")


def findings(command: Command, scope: object) -> Iterator[Finding]:
    if not is_dry_run(command) and (name := verb_of(command, _VERBS) or _cloud_change(command)):
        yield "network_or_spend", f"`{name}` changes live resources; leave that to the operator"
    for host in map(_host, _destinations(command)):
        if _is_remote(host):
            yield "network_or_spend", f"`{command.program}` would act on {shown(host)}; leave that to the operator"


def _cloud_change(command: Command) -> str | None:
    if command.program.partition("@")[0] == "vercel":
        given = arguments(command.args, "-t --token -S --scope --cwd -e --env")
        deploys = given.operand(0) in ("", ".") and not given.has("-v --version -h")
        return "vercel" if deploys else None
    if command.program not in _CLOUDS:
        return None
    given = arguments(command.args, _CLOUD_VALUED)
    if any(not _is_remote(_host(url)) for url in given.values("--endpoint-url")):
        return None
    for count, word in enumerate(given.operands[: 2 if command.program == "aws" else 5], 1):
        if _CLOUD_READS.fullmatch(word):
            return None
        copies = word in ("cp", "sync", "rsync") and any("://" in each for each in given.operands[count + 1 :])
        if copies or word == "mv" or (count > 1 and _CLOUD_CHANGES.fullmatch(word)):
            return shown(" ".join([command.program, *given.operands[:count]]))
    return None


def _destinations(command: Command) -> list[str]:
    """Return the addresses that the command logs in to or sends data to."""
    match command.program:
        case "ssh" | "sftp":
            given = arguments(command.args, f"{_SSH_VALUED} -P", options_first=True)
            return [] if given.has("-G -V") else given.operands[:1]
        case "scp" | "rsync":
            given = arguments(command.args, "-e --rsh --exclude" if command.program == "rsync" else "-i -o -P -F -J")
            return (
                [] if given.has("-n --dry-run") else [word for word in given.operands[-1:] if re.match("[^/]+:", word)]
            )
        case "curl":
            given = arguments(command.args, _CURL_VALUED)
            changes = any(
                method.upper() in ("POST", "PUT", "PATCH", "DELETE") for method in given.values("-X --request")
            )
            if (changes or given.has(_CURL_BODY)) and not given.has("-G --get --unix-socket"):
                return [url for url in given.operands + given.values("--url") if "." in url or "://" in url]
        case "wget" if (given := arguments(command.args, f"{_WGET_BODY} --header")).has(_WGET_BODY):
            return [url for url in given.operands if "://" in url]
    return []


def _host(address: str) -> str:
    authority = re.split("[/?#]", re.sub(r"^\w+://", "", address), maxsplit=1)[0].rpartition("@")[2]
    return (authority.partition("]")[0] + "]" if authority.startswith("[") else authority.partition(":")[0]).lower()


def _is_remote(host: str) -> bool:
    return bool(host) and is_known(host) and not _LOOPBACK.fullmatch(host)
