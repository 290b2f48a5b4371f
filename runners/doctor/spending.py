"""Says who pays for a start and what bounds its spending, for `run`, `doctor` and the start dialog."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from lanes.model.doctor_finding import DoctorFinding
from lanes.model.spending.budget import USD, BudgetBalance
from lanes.repo.git import Git
from lanes.settings.agent_programs import reports_cost
from lanes.settings.schema import EffectiveSettings
from lanes.state.worker import Worker
from lanes.util.text import format_names
from lanes.views.wording import balance_text, budget_limit_text
from runners.agents import payers
from runners.workspace.clones.setup_state import is_within


def budget_text(lane: str, balance: BudgetBalance, now: float) -> str:
    """Return whose budget or cap this is, what is spent of it and when it refills."""
    owner = {"lane": lane, "repository": "all lanes", "cap": f"the cap of {format_names(balance.lanes, 4)}"}
    return f"{owner[balance.scope]}{', by default' if balance.is_default else ''}: {balance_text(balance, now)}"


def who_pays(lanes: Iterable[EffectiveSettings], checkout: Path) -> list[str]:
    """Return a line for each account that these lanes' agents and reviewers would use, if started from here."""
    lines = (
        f"{name} {payer.text}"
        for settings in lanes
        for agent in filter(None, (settings.agent, settings.reviewer))
        for name, payer in payers(
            agent, {**os.environ, **settings.env}, checkout, partial(_reaches_workspace, settings, checkout)
        ).items()
    )
    return list(dict.fromkeys(lines))


def _reaches_workspace(settings: EffectiveSettings, checkout: Path, path: str) -> bool:
    """Return whether a run gets this file of the checkout. A clone lacks an ignored one, unless `copy:` names it."""
    if settings.workspace_kind.has_ignored_files or is_within(path, tuple(each.rstrip("/") for each in settings.copy)):
        return True
    return Git(checkout).try_run("check-ignore", "--quiet", "--", path).status != 0


def check_payers(workers: Sequence[Worker], checkout: Path) -> list[DoctorFinding]:
    """Return a finding for each account that pays for these lanes."""
    return [DoctorFinding("ok", "billing", text) for text in who_pays((each.settings for each in workers), checkout)]


def _run_limit_text(worker: Worker) -> str | None:
    """Return the bound of a lane that has no balance, or None if it has one or its runs are not limited either."""
    count = None if worker.balances else worker.run_count
    return f"{worker.name}: no limit in dollars, only in runs: {count.used} of {count.limit} used" if count else None


def no_cost_text(settings: EffectiveSettings) -> str | None:
    """Say what a run is charged under a dollar limit, or return None if the agent reports its cost."""
    if reports_cost(settings.agent.use):
        return None
    charged = "the agent reports no cost, so each run is charged its whole spending limit"
    if USD in settings.lease:
        return f"{charged}, {budget_limit_text(USD, settings.lease[USD])}"
    return f"{charged}, which may be all that is left; `lease: {{max_usd: N}}` sets that amount"


def _no_cost_lines(workers: Iterable[Worker]) -> list[str]:
    """Return the `no_cost_text` of these lanes, with each text once."""
    lanes: dict[str | None, list[str]] = {}
    for worker in workers:
        lanes.setdefault(no_cost_text(worker.settings), []).append(worker.name)
    return [f"{format_names(names)}: {text}" for text, names in lanes.items() if text]


def bounds_before_start(workers: Sequence[Worker], cap: float | None, now: float) -> list[str]:
    """Return a line for each bound on a start of these lanes. `cap` is the start's own, and replaces the defaults."""
    if cap is None:
        lines = [finding.text for finding in check_spending(workers, now)]
        if any(each.is_default for worker in workers for each in worker.balances):
            lines.append("`--cap USD` or the setting `budget:` replaces the default")
        return lines
    together = " for these lanes together" if len(workers) > 1 else ""
    written = (
        budget_text(worker.name, each, now) for worker in workers for each in worker.balances if not each.is_default
    )
    cap_text = f"a cap of {budget_limit_text(USD, cap)}{together}, until you start again"
    return [cap_text, *dict.fromkeys(written), *_no_cost_lines(workers)]


def check_spending(workers: Sequence[Worker], now: float) -> Iterator[DoctorFinding]:
    """Yield each bound on these lanes once, and a warning for those that have none."""
    workers = [worker for worker in workers if not worker.history.is_retired]
    balances = {budget_text(worker.name, each, now): each for worker in workers for each in worker.balances}
    for text, balance in balances.items():
        yield DoctorFinding("warn" if balance.exhausted_dimension() else "ok", "budget", text)
    yield from (DoctorFinding("ok", "budget", text) for text in map(_run_limit_text, workers) if text)
    charged = (one for one in workers if any(USD in each.budget and not each.is_default for each in one.balances))
    yield from (DoctorFinding("warn", "budget", text) for text in _no_cost_lines(charged))
    if unbounded := [worker.name for worker in workers if not (worker.balances or worker.run_count)]:
        yield DoctorFinding("warn", "budget", f"{format_names(unbounded)}: no budget, no cap and no run limit")
