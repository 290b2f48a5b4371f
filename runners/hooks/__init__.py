"""What an agent's hooks do. A hook runs at every tool call, so this package imports little and late."""
