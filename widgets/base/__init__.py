"""General widgets and drawing helpers that know nothing of lanes."""
