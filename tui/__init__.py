"""The user interface: the Textual control room and the command line."""
