"""Exports the record in Looper's ledger formats, to print or to keep as files in a layout's ledger folder."""
