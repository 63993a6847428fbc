"""Phrases that messages share. The library's messages name keywords, which users of commands see as flags."""

import re

_RENAMED = {"soil_share": "real_soil"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def as_flags(message: str) -> str:
    """`out=` becomes --out, `overwrite=True` --overwrite, and `bands="rgb"` --bands rgb."""

    def quoted(value: str) -> str:
        """In the quotes that every shell knows, if it would not pass as one word."""
        return value if re.fullmatch(r"[\w,=:./-]+", value) else f'"{value}"'

    def flag(match: re.Match[str]) -> str:
        name, value = _RENAMED.get(match[1], match[1]).replace("_", "-"), match[2].strip("\"'")
        return f"--{name}" if value in ("", "True") else f"--{name} {quoted(value)}"

    return re.sub(r"`([a-z][a-z0-9_]*)=([^`]*)`", flag, message)
