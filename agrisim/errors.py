"""The one exception that means "the user can fix this"."""


class AgrisimError(Exception):
    """Bad input or a broken environment. The message is one line that names the cause and the remedy."""
