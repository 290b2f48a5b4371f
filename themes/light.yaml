dark: false
colours:
  background: "#fbfbfc"
  bar: "#eceff3"
  selection: "#d9e4f5"
  text: "#1f2630"
  muted: "#515c6d"
  faint: "#748092"
  accent: "#1a58bd"
  good: "#1a6b30"
  warn: "#855400"
  bad: "#b52232"
  info: "#086874"
