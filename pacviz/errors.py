"""The errors that reach users. Each message is one line that names the cause."""


class InputError(ValueError):
    """A setting, a file or a run's name that pacviz cannot use."""


class DivergedError(ArithmeticError):
    """A NaN or an infinity where a number was needed."""
