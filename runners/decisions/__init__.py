"""Carries out the operator's decisions between runs, such as accept, revise and undo, and delivers checked work."""
