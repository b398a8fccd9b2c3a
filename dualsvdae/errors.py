"""Errors meant for the user. Each message names cause and remedy, and is shown unchanged."""


class DualSVDAEError(ValueError):
    """Anything that the user can put right."""


class GraphInputError(DualSVDAEError):
    """The files or objects given do not make a graph."""


class SettingsError(DualSVDAEError):
    """A setting is out of range, or does not suit what is known."""


class TrainingError(DualSVDAEError):
    """Training cannot give a meaningful ranking."""


class StorageError(DualSVDAEError):
    """Something could not be saved or opened."""
