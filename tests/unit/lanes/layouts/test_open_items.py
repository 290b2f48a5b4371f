"""Which open entries of a plan keep its task from being done."""

from lanes.layouts import LAYOUTS

PLAN = b"""\
# Future
Status: done

## Next steps
- [x] ticked
- [ ] open
  - [_] offered
- [ ] <a step>
- [ ] ~~dropped~~ not needed

## Out of scope (for now)
- [ ] aside
### Details
- [ ] aside too

## Optional arguments
- [ ] real

## Guesses
- [ ] a guess
```
- [ ] code
```
"""


def test_only_the_steps_of_this_task_count():
    def open_in(layout, task=PLAN):
        return [item.text for item in LAYOUTS[layout].open_items(task)]

    assert open_in("compounding") == open_in("compounding", PLAN.replace(b"\n", b"\r\n")) == ["open", "offered", "real"]
    assert open_in("ralph") == ["open", "offered", "real", "a guess"]
