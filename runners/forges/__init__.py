"""One adapter for each code host, through which pull requests are opened, followed and merged."""
