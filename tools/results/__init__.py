"""The accuracy of `match` on public data, and the calibration of its verdict."""
