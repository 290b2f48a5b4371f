"""The names of the files in a run's folder."""

STDOUT, STDERR, NOTES = "stdout", "stderr", "notes.jsonl"

TRIMMED = "trimmed"  # in the folder of a run whose logs have lost their beginning

HEARTBEAT = "heartbeat"  # in a run's folder: the monotonic clock, when its supervisor last polled the run

HOOKS_DIR = "hooks"  # the hooks' subfolder in a run's folder

PROMPT = "prompt.md"

PARTING = "parting.json"  # what the operator chose on leaving a conversation

ANSWER_FILE = "output/answer.txt"  # in a folder of its own, which the agent may write
