"""The files that `atlas` and `validate` read and write."""
