# The terminal's own colours. No one of them is a readable background for all the others, so the selection is reversed.
dark: true
colours:
  background: black
  bar: black
  selection: reverse
  text: bright_white
  muted: white
  faint: bright_black
  accent: bright_cyan
  good: bright_green
  warn: bright_yellow
  bad: bright_red
  info: cyan
