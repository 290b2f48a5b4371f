"""The paths of the improvement loop's files."""

FOLDER = "improvement"

TASK = f"{FOLDER}/LOOP.md"
PERSONAS = f"{FOLDER}/personas.json"
PERSONA_FOLDER = f"{FOLDER}/personas"
AXIOMS = f"{FOLDER}/AXIOMS.md"
SUCCINCT = f"{FOLDER}/SUCCINCT-CHANGELOG.md"
VERBOSE = f"{FOLDER}/VERBOSE-CHANGELOG.md"

COUNTER = f"{FOLDER}/counter.txt"
STATE = f"{FOLDER}/.state.json"
IN_PROGRESS = f"{FOLDER}/IN-PROGRESS.md"
MARKER = f"{FOLDER}/.iteration-start"
WRAP_UP_FIRED = f"{FOLDER}/.wrap-up-fired"
LOGS = f"{FOLDER}/logs"
RUN_STATE = (COUNTER, STATE, IN_PROGRESS, MARKER)
UNTRACKED = (*RUN_STATE, WRAP_UP_FIRED, f"{LOGS}/")

STOP = "stop.txt"
QUIT = ".quit-requested"  # in the log folder

LOOP_SCRIPT = f"{FOLDER}/loop.sh"
RUNNER_SCRIPTS = (LOOP_SCRIPT, "task-loop.sh", f"{FOLDER}/task-loop.sh")  # they share the marker, so only one may run
BOOKKEEPING_SCRIPTS = (f"{FOLDER}/start.sh", f"{FOLDER}/finish.sh")
WRAP_UP_HOOK = f"{FOLDER}/wrap-up-hook.sh"
