"""What a landing does for the items of a plan: stacks their work, and ticks them."""
