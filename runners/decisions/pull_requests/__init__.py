"""Delivers checked work as pull requests, and acts on what the forge says of them."""
