"""The errors that reach users. Each message is one line that names the cause."""


class InputError(ValueError):
    """The error that pacviz raises for a setting, a file or a run's id that it cannot use.

    `InputError` is a `ValueError`, so `except ValueError` catches it too.

    Parameters
    ----------
    message : str
        One line that says what is wrong, and usually what to do about it.
    in_a_terminal : str, optional
        Further advice that only the command line prints, such as a command to run. The app leaves it out.

    Examples
    --------
    >>> import pacviz
    >>> try:
    ...     pacviz.open_run("no-such-run")
    ... except pacviz.InputError as error:
    ...     print("no-such-run" in str(error))
    True
    """

    def __init__(self, message: str, *, in_a_terminal: str = "") -> None:
        super().__init__(message)
        self.in_a_terminal = in_a_terminal


class DivergedError(ArithmeticError):
    """The error raised when training or a bound gives NaN or infinity."""


def described(value: object) -> str:
    """Return a refused value as text for a message. A long value, such as an array, is named by its type."""
    text = repr(value)
    is_short = len(text) < 60 and "\n" not in text
    return text if is_short or isinstance(value, str) else f"this {type(value).__name__}"


def one_line(error: Exception) -> str:
    """Return any error as one line for the user, without a traceback."""
    if isinstance(error, InputError | DivergedError):
        return " ".join(str(error).splitlines())
    if isinstance(error, MemoryError):
        return "pacviz ran out of memory; try a smaller n, or fewer columns."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    first_line = next(iter(str(error).splitlines()), "")
    return f"{type(error).__name__}: {first_line}"
