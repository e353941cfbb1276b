"""What the engine raises when the fault is in what it was given."""


class InputError(ValueError):
    """Bad data or settings. The message names the cause and the remedy."""


class AmbiguityError(InputError):
    """A file has several readings with different results; setting `option` settles it."""

    def __init__(self, message: str, option: str, choices: tuple[str, ...]) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices
