"""Real terminals, a real sshd and real agent CLIs for the end-to-end tests."""
