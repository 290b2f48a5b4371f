# Colours by role. Widgets name a role, never a colour.
dark: true
colours:
  background: "#14171c"
  bar: "#1e232b"
  selection: "#283242"
  text: "#d5dae2"
  muted: "#98a2b3"
  faint: "#737f92"
  accent: "#7aa9f7"
  good: "#86c98b"
  warn: "#e8bd6a"
  bad: "#f0808a"
  info: "#6cc5d1"
