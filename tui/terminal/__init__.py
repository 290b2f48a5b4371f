"""Everything that works with the real terminal, including all use of Textual's private parts."""
