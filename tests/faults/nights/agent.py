"""The script that is every worker's agent in a night. $I is its item, or its lane if that has no items."""

from tests.faults.traps import COST, STEP

AGENT = f"""\
#!/bin/sh
{STEP}
I=${{LOOP_ITEM:-$LOOP_LANE}}
exec 2>> "$SCRATCH/errors-$I"  # or a missing file would read as a missing agent
echo "$LOOP_RUN_ID" >> "$SCRATCH/calls-main"
cat > "$SCRATCH/prompt-$I"
# Every descendant holds the lock too.
exec 9>> "$SCRATCH/busy-$I"
flock -n 9 || echo "$LOOP_RUN_ID" >> "$SCRATCH/overlaps"
setsid -f sleep 600

finish() {{
    echo '{{"type":"result","subtype":"success","is_error":false,"total_cost_usd":{COST}}}' &&
        echo "$LOOP_RUN_ID" >> "$SCRATCH/paid"
    exit
}}
write() {{
    file=work/$I/$1-$LOOP_RUN_ID
    mkdir -p "work/$I" && echo "$file" > "$file" && echo "$file" >> "$SCRATCH/written" || exit
}}
offer() {{
    case $I in
        W-*) sed -i "s/\\[ \\] $I:/[_] $I:/" "$LOOP_TASK_FILE" ;;
        S*) sed -i "/\\"id\\": \\"$I\\"/s/false/true/" prd.json ;;
        *) echo Done > ".ai/lanes/$I/DONE.md" ;;
    esac
}}

case $I in  # a plan's last run
    main) echo Done > DONE.md; finish ;;
    ralph) finish ;;
esac

step "agent begun"
if rebase=$(grep -o '`git rebase [^`]*' "$SCRATCH/prompt-$I" | tail -1) && [ "$rebase" ]; then  # after a conflict
    git add -A work && git commit -qm "Commit what is there"
    ${{rebase#?}} --quiet --autostash -X theirs || git rebase --abort
fi
[ ! -e "$SCRATCH/mend-$I" ] || . "$SCRATCH/mend-$I"
write committed
echo "$LOOP_RUN_ID" > "parts/$I"
case $I in *1) echo "test -d work/$I" > "tests/test_$I.sh" ;; esac
git add work parts tests && git commit -qm "Work of run $LOOP_RUN_ID" || exit
step "agent committed"
if step "agent may err"; then
    echo "$I" >> "$SCRATCH/erred"
    cp "$SCRATCH/mend" "$SCRATCH/mend-$I"
    (. "$SCRATCH/mistake")
    step "agent has erred"
fi
write draft
offer

# Agents end together if the night has a number for that. One that waits in vain goes on alone.
echo >> "$SCRATCH/ending"
for _ in $(seq 40); do
    [ $(($(wc -l < "$SCRATCH/ending") % ${{TOGETHER:-1}})) != 0 ] || break
    sleep 0.05
done
step "agent ending"
finish
"""
