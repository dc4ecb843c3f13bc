"""The steps of `transfer_landmarks`."""
