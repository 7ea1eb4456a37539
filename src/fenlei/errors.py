"""Every error that a user can cause. A message names the place, the cause and the way out."""


class FenleiError(Exception):
    """The base of all of fenlei's errors."""


class InputError(FenleiError, ValueError):
    """A text, label, id or file that cannot be taken."""


class NotTextError(InputError):
    """Something other than a string among texts."""


class SettingsError(FenleiError, ValueError):
    """An unknown setting, a bad value, or one that contradicts the model."""


class NotFoundError(FenleiError, LookupError):
    """No such model, id, batch or label."""


class ConflictError(FenleiError):
    """The change would overwrite something."""


class StoreError(FenleiError):
    """The model cannot be read or written: damaged, read-only, locked, closed, or the disk is full."""


class FrozenError(StoreError):
    """The model is an export, which takes no change and holds no documents."""


class ClusterError(FenleiError):
    """A cluster cannot be reached, or cannot do the job."""
