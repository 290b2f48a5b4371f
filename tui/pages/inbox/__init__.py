"""The Inbox screen: all that waits for the operator, and the landed work that they may want to read."""

from tui.pages.inbox.page import InboxPage

__all__ = ["InboxPage"]
