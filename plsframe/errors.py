"""The errors that plsframe raises on purpose. The command line prints them without a traceback."""


class PLSFrameError(Exception):
    """The base of every error whose message is written for the user."""


class InputError(PLSFrameError, ValueError):
    """The data, a file or an option cannot be used. The message names the cause."""


class PluginError(PLSFrameError, RuntimeError):
    """A plugin failed or broke its protocol. The message names the plugin."""
