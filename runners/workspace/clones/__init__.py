"""Makes, repairs and removes private clones, and knows what they hold besides commits."""
