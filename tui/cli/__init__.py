"""The command line. Only the commands that open the screen load Textual."""
