# What NO_COLOR chooses.
dark: true
colours:
  background: default
  bar: default
  selection: reverse
  text: default
  muted: default
  faint: default
  accent: default
  good: default
  warn: default
  bad: default
  info: default
