"""The record in the shapes of Looper's ledgers: to print, and to keep as files where a layout has a folder for them."""
