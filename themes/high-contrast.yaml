dark: true
colours:
  background: "#000000"
  bar: "#121212"
  selection: reverse
  text: "#ffffff"
  muted: "#dadada"
  faint: "#b2b2b2"
  accent: "#87d7ff"
  good: "#5fff87"
  warn: "#ffd700"
  bad: "#ff9c9c"
  info: "#5fffff"
