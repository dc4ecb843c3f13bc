"""Expected failures. Each message names the file, the cause and the remedy."""


class ShapecorrError(Exception):
    """Base of every failure that shapecorr expects and can explain."""


class InputError(ShapecorrError):
    """A file, shape, option or output path that cannot be used as given."""


class ShapecorrWarning(UserWarning):
    """Something in the input was worked around; the result still stands."""
