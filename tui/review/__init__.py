"""What the operator does in a diff: writes comments, keeps them as drafts, sends them, and opens an editor."""
