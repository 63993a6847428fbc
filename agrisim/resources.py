"""Where the shipped data lives: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent

ASSETS = _ROOT / "assets"
SHADERS = _ROOT / "shaders"
TEXTURES = _ROOT / "textures"
