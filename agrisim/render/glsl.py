"""Shader sources: their includes, and a rewrite that makes them fast on Mesa's llvmpipe."""

import re

from agrisim.resources import SHADERS

_PLAIN_UNIFORMS = re.compile(r"^uniform ((?![iu]?sampler)\w+) ([\w, \[\]]+);", re.MULTILINE)
_OPTIONAL_UNIFORMS = re.compile(r"^#ifdef (\w+)\n(?:uniform .*\n)+#endif\n", re.MULTILINE)
_MAIN = "void main() {"


def shader_source(name: str, materials: str = "", defines: str = "") -> str:
    """A file of shaders/ with its `#include`s, each taken once, and the defines that it mentions."""
    seen: set[str] = set()

    def expand(path: str) -> str:
        if path in seen:
            return ""
        seen.add(path)
        text = materials if path == "materials" else (SHADERS / path).read_text(encoding="utf-8")
        return re.sub(r'^#include "(.+)"', lambda match: expand(match[1]), text, flags=re.MULTILINE)

    body = expand(name)
    used = (line for line in defines.splitlines() if line and line.split()[1] in body)
    return "\n".join(["#version 330 core", *used, body])


def with_flat_uniforms(vertex: str, fragment: str) -> tuple[str, str]:
    """The same program, with the vertex shader handing the fragment shader its uniforms.

    llvmpipe fetches each number of a uniform anew for every pixel, and four of them cost as much as a
    texture read. Flat inputs cost next to nothing.
    """
    # Those that an #ifdef leaves out have no value, so the vertex shader must not ask for them.
    defined = re.findall(r"^#define (\w+)", fragment, re.MULTILINE)
    fragment = _OPTIONAL_UNIFORMS.sub(lambda block: block[0] * (block[1] in defined), fragment)
    moved, declared = _plain_uniforms(fragment), _plain_uniforms(vertex)
    fragment = _PLAIN_UNIFORMS.sub(r"flat in \1 \2;", fragment)
    fragment = re.sub(r"\w+", lambda word: f"flat_{word[0]}" if word[0] in moved else word[0], fragment)
    lines = [f"uniform {kind} {name};" for name, kind in moved.items() if name not in declared]
    lines += [f"flat out {kind} flat_{name};" for name, kind in moved.items()]
    lines += [_MAIN, *(f"flat_{name} = {name};" for name in moved)]
    return vertex.replace(_MAIN, "\n".join(lines)), fragment


def _plain_uniforms(source: str) -> dict[str, str]:
    """Each one's type, by name."""
    return {
        name: kind + length
        for kind, names in _PLAIN_UNIFORMS.findall(source)
        for name, length in re.findall(r"(\w+)(\[\w+\])?", names)
    }
