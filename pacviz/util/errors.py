"""The errors that reach users. Each message is one line that names the cause."""


class InputError(ValueError):
    """The error that pacviz raises for a setting, a file or a run's id that it cannot use.

    `InputError` is a `ValueError`, so `except ValueError` catches it too.

    Parameters
    ----------
    message : str
        One line that says what is wrong, and usually what to do about it.

    Examples
    --------
    >>> import pacviz
    >>> try:
    ...     pacviz.open_run("no-such-run")
    ... except pacviz.InputError as error:
    ...     print("no-such-run" in str(error))
    True
    """


class DivergedError(ArithmeticError):
    """A NaN or an infinity where a number was needed."""


def described(value: object) -> str:
    """A refused value, for a message. A table or an array is only named."""
    text = repr(value)
    is_short = len(text) < 60 and "\n" not in text
    return text if is_short or isinstance(value, str) else f"this {type(value).__name__}"


def one_line(error: Exception) -> str:
    """What a user is told of any error."""
    if isinstance(error, InputError | DivergedError):
        return " ".join(str(error).splitlines())
    if isinstance(error, MemoryError):
        return "Out of memory; try a smaller n, or fewer columns."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
