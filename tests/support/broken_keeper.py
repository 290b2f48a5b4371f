"""Named in LOOP_TUI_TEST_IMPORTS, this makes every keeper fail before it starts its command: its script is missing."""

from runners.process import kept_process

kept_process.KEEPER = kept_process.KEEPER.with_name("no-such-keeper.py")
