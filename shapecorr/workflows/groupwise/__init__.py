"""The steps of `atlas` and `validate`."""
