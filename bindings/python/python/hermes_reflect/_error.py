"""The package's one exception."""


class Error(Exception):
    """A failure of the engine. ``str()`` gives the message followed by the hint."""

    code: str
    """A stable name for the kind of failure."""
    message: str
    """What failed."""
    hint: str
    """What to do next."""

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message.rstrip('.')}. {self.hint}"
