"""The wording of work, and the report that quotes an agent."""

from markdown_it import MarkdownIt

from lanes.model.review import ChangeSummary
from lanes.record.facts import Proof, RunSettled
from lanes.record.histories.item import ItemHistory
from lanes.views.period.report import Report, ReportRow, Section, as_markdown, as_text
from lanes.views.work.change_text import figures_text, item_work


def test_a_size_and_a_proof_say_only_what_is_known():
    assert figures_text(ChangeSummary("x", 3, 1200, 8), Proof(3, 2)) == "+1,200 −8 · 2 new tests"
    assert figures_text(ChangeSummary("x", 1), Proof(1, 0)) == "1 file · tests prove nothing"
    assert figures_text(ChangeSummary("x"), Proof()) == "notes only"
    assert figures_text(None, None) == ""


def test_an_item_shows_its_unlanded_work_or_else_all_its_landings():
    history = ItemHistory()

    def after(run, verdict, added=0, proof=None):
        change = ChangeSummary("x", 1, added) if added else None
        history.apply_verdict(RunSettled(run, verdict, "", change=change), proof)
        return figures_text(*item_work(history))

    assert after("1", "accepted", 10, Proof(2, 2)) == "+10 −0 · 2 new tests"
    assert after("2", "failed_checks", 4) == after("3", "unchanged") == "+4 −0"
    assert after("4", "accepted", 5, Proof()) == "+15 −0 · 2 new tests"
    assert after("1", "undone", 10) == "+5 −0 · no new tests"
    after("5", "candidate", 7)
    assert after("5", "rejected", 7) == "+5 −0 · no new tests"


def test_an_agents_summary_stays_text_in_markdown():
    lines = ["# One", "- two", "===", "+ three", "1. four", "    five", "```", "<b>[six](x)</b>", "---", "| a | b |"]
    entries = [ReportRow("**A** #", "+1 −0", summary="\n".join(lines)), ReportRow("", "# B")]
    text = "\n".join(as_markdown(Report("shop", "1 run", "", [Section("Built", entries)], [])))

    tokens = MarkdownIt().enable("table").parse(text)
    blocks = [each.tag for each in tokens if each.type != "inline" and each.nesting >= 0]
    assert blocks == ["h1", "p", "h2", "ul", "li", "p", "blockquote", "p", "li", "p"]
    texts = [child.content for each in tokens for child in each.children or () if child.type == "text"]
    assert {*map(str.strip, lines), "**A** #", "# B"} <= {*texts}


def test_a_token_in_a_commits_subject_is_not_in_the_report():
    token = "ghp_" + "Zq8Lk3Vn7Rt2Yw9Xc4Bm6Hd1Jf5Gs0PaUe7Qi"
    report = Report("shop", "1 run", "", [Section("Needs you", [ReportRow(f"Use {token}", f"asks about {token}")])], [])
    assert not any(token[4:] in line for line in (*as_markdown(report), *as_text(report)))
