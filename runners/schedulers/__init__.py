"""What existing schedulers need to start lanes, with a module for each. `kinds.py` lists them."""
