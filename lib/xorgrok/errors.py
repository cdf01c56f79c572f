"""What the library raises and warns of."""


class XorgrokError(Exception):
    """Any error whose message is meant for the user as it stands."""


class SettingsError(XorgrokError, ValueError):
    """A setting, argument or path that cannot be used; the message names it and the fix."""


class ResultFileError(XorgrokError, ValueError):
    """A file that is damaged, from another program or from a newer release."""


class DivergedError(XorgrokError, OverflowError):
    """Training left the range of float64. ``step`` is the first step found to be affected."""

    def __init__(self, step: int) -> None:
        super().__init__(step)
        self.step = step

    def __str__(self) -> str:
        return f"training overflowed float64 at step {self.step}; lower lr or the initial scale"


class ResultWarning(UserWarning):
    """The numbers are right, but easy to misread; the message says why."""
