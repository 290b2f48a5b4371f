"""Read-only reports before a start: doctor's checks, the start plan and the prompt preview."""
