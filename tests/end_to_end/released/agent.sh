#!/bin/sh
# The scripted agent of make.py. It prints Claude Code's stream, and acts by its lane, its item and its number of calls.
# Its argument, if any, is the settings file of its hooks.
cat > /dev/null
hooks=$1
key=${LOOP_ITEM:-$LOOP_LANE}
[ "$LOOP_ROLE" = implement ] || key=$LOOP_ROLE
echo >> "$SCRATCH/calls-$key"

say() { printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' "$1"; }
finish() {
    say "$2"
    printf '{"type":"result","subtype":"success","is_error":false,"result":"%s","total_cost_usd":%s,' "$2" "$1"
    echo '"usage":{"input_tokens":900,"output_tokens":100,"cache_read_input_tokens":40,"cache_creation_input_tokens":10}}'
}
write() { mkdir -p "$(dirname "$1")"; echo "$2" > "$1"; }
commit() {
    write "$1" "$2"
    git add -- "$1" && git commit -qm "Write $1"
    printf '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"%s","name":"Bash","input":{"command":"git commit %s"}}]}}\n' "$1" "$1"
    printf '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"%s","content":"1 file changed"}]}}\n' "$1"
}
offer() { sed -i "s/\[ \] $LOOP_ITEM/[_] $LOOP_ITEM/" "$LOOP_TASK_FILE"; git commit -qam "Offer $LOOP_ITEM"; }
hook() { echo "$1" | sh -c "$(jq -r '.hooks.Stop[0].hooks[0].command' "$hooks")" > /dev/null 2>&1; }

case $key:$(wc -l < "$SCRATCH/calls-$key") in
api:1) commit api/orders.py "orders"; finish 0.5 "Added orders." ;;
api:2) say "Looking at refunds."; echo "out of memory" >&2; exit 1 ;;
api:3) commit api/refunds.py "refunds"; finish 0.75 "Added refunds." ;;
api:4) commit api/coupons.py "coupons"; finish 0.25 "Added coupons." ;;
web:1) commit web/banner.html "a rejected banner"; finish 0.25 "Added a banner." ;;
web:2) commit web/cart.html "a cart"; finish 0.5 "Added the cart." ;;
deploy:1) commit vendor/patch.txt "a patched library"; finish 0.25 "Patched the library." ;;
tax:1)
    commit tax/rates.py "rates"
    printf '# Blocked\n\n## Question\nDo prices include VAT?\n\n## Best guess\nThey do.\n' > .ai/lanes/tax/BLOCKED.md
    finish 0.25 "I need an answer." ;;
docs:1)
    commit docs/guide.md "a first guide"
    write docs/guide.md "a first guide, half rewritten"
    write docs/draft.md "an uncommitted draft"
    write docs/preview.tmp "an ignored preview"
    say "Half way through the guide."
    : > "$SCRATCH/busy-docs"; exec sleep 600 ;;
import:1)
    commit import/reader.py "a reader"
    write import/writer.py "half a writer"
    : > "$SCRATCH/busy-import"; exec sleep 600 ;;
P-1:1) commit parser/header.py "header"; offer; finish 0.25 "Parsed the header." ;;
P-2:1) commit parser/body.py "body"; commit parser/broken "the body is cut short"; offer; finish 0.25 "Parsed the body." ;;
P-2:2) commit parser/body.py "body, second try"; finish 0.25 "Tried again." ;;
P-3:1) commit parser/table.txt "$(seq 60)"; offer; finish 0.25 "Added the table." ;;
search:1)
    hook '{"hook_event_name":"SessionStart"}'
    hook '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"git stash"}}'
    hook '{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"ls"},"tool_response":{"stdout":"database is locked"}}'
    loop-tui note --grain tool --effect blocked "The indexer is slow" > /dev/null
    loop-tui nested --max usd=0.25 --max tokens=500 --purpose "Second opinion" -- echo "Looks fine" > /dev/null
    commit search/index.py "an index"
    commit .ai/lanes/search/DONE.md "Search works."
    finish 0.5 "Search is done." ;;
review:*) finish 0.125 "PASS" ;;
tuning:*) finish 0.25 "Found nothing to tune." ;;
notes:1) commit notes/monday.md "Monday"; finish 0.25 "Wrote Monday's notes." ;;
notes:2) write notes/tuesday.md "Tuesday, uncommitted"; finish 0.25 "Began Tuesday's notes." ;;
*) echo "no script for $key" >&2; exit 1 ;;
esac
