"""The guard's rules: each module recognises one kind of command that may be denied."""
