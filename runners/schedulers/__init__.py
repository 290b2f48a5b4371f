"""Sets up external schedulers to start lanes, with a module for each scheduler. `registry.py` lists them."""
