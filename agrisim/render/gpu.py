"""One context's programs, shapes and targets, each made once, and the values that draws take by name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import moderngl
import numpy as np

from agrisim.errors import AgrisimError
from agrisim.render.geometry import Shape, ShapeBuffers
from agrisim.render.glsl import shader_source, with_flat_uniforms

_NUMPY_TYPES = {"f1": np.uint8, "nu2": np.uint16, "f4": np.float32}
_GL_DITHER, _GL_SRC1_COLOR = 0x0BD0, 0x88F9
Blend = Literal["add", "least", "over"] | None
"""With "over", a shader's second output says how much of each channel is kept."""
_KEPT = {None: moderngl.ZERO, "add": moderngl.ONE, "least": moderngl.ONE, "over": _GL_SRC1_COLOR}


@dataclass(slots=True)
class _Binding:
    name: str
    uniform: Any
    value: Any = None
    """What the program holds now."""


class Gpu:
    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        context.disable_direct(_GL_DITHER)  # on by default, and a driver may apply it to labels
        self.values: dict[str, Any] = {}
        """Uniforms and textures by their name in GLSL. A program takes those that it declares."""
        self.defines = ""
        """What every program of this frame is compiled for."""
        self.screen_grid = (8, 8)
        """The quads that cover the image. A lens's curves are straight within each."""
        self._bindings: dict[int, list[_Binding]] = {}
        self._transfer = context.buffer(reserve=4, dynamic=True)
        self._programs: dict[tuple, moderngl.Program] = {}
        self._by_source: dict[tuple[str, str | None], moderngl.Program] = {}
        self._arrays: dict[tuple, moderngl.VertexArray] = {}
        self._geometries: dict[Shape, ShapeBuffers] = {}
        self._targets: dict[tuple, moderngl.Texture] = {}
        self._framebuffers: dict[tuple, moderngl.Framebuffer] = {}

    @contextmanager
    def compiling_for(self, defines: str) -> Iterator[None]:
        """In place of the frame's own defines."""
        usual, self.defines = self.defines, defines
        try:
            yield
        finally:
            self.defines = usual

    def program(
        self,
        vertex: str,
        fragment: str | None,
        materials: str = "",
        defines: str = "",
        **options: Any,
    ) -> moderngl.Program:
        defines = f"{self.defines}\n{defines}"
        key = (vertex, fragment, materials, defines)
        if key not in self._programs:
            vertex = shader_source(vertex, defines=defines)
            fragment = fragment and shader_source(fragment, materials, defines)
            if fragment and "llvmpipe" in self.context.info["GL_RENDERER"]:
                vertex, fragment = with_flat_uniforms(vertex, fragment)
            self._programs[key] = self._compile(vertex, fragment, **options)
        return self._programs[key]

    def _compile(self, vertex: str, fragment: str | None, **options: Any) -> moderngl.Program:
        if (vertex, fragment) not in self._by_source:
            try:
                self._by_source[vertex, fragment] = self.context.program(vertex, fragment, **options)
            except moderngl.Error as error:
                reasons = [line for line in str(error).splitlines() if "error" in line.lower()]
                raise AgrisimError(
                    f"a shader does not compile: {reasons[0] if reasons else error}"
                ) from error
        return self._by_source[vertex, fragment]

    def array(self, program: moderngl.Program, shape: Shape, *instances: tuple) -> moderngl.VertexArray:
        """The shape, ready to draw with the program and the current values."""
        if shape not in self._geometries:
            self._geometries[shape] = ShapeBuffers.upload(self.context, shape)
        geometry = self._geometries[shape]
        key = (shape, program.glo, *(buffer.glo for buffer, *_ in instances))
        if key not in self._arrays:
            content = [geometry.content, *instances]
            self._arrays[key] = self.context.vertex_array(
                program, content, geometry.indices, skip_errors=True
            )
        self.values |= geometry.textures
        self._bind(program)
        return self._arrays[key]

    def forget(self, shape: Shape) -> None:
        for key in [key for key in self._arrays if key[0] == shape]:
            self._arrays.pop(key).release()
        if shape in self._geometries:
            self._geometries.pop(shape).release()

    def start(
        self,
        targets: Sequence[moderngl.Texture],
        depth: moderngl.Texture | None = None,
        test: str = "<=",
        blend: Blend = None,
        box: tuple[int, int, int, int] | None = None,
    ) -> moderngl.Framebuffer:
        """Make these the targets of what is drawn next. A `depth` is written if the `test` is "<="."""
        if depth and not targets:
            # Before OpenGL 4.1 the read buffer needs an attachment, and moderngl leaves it on the first.
            framebuffer = self._framebuffer([self._unwritten_beside(depth)], depth)
            framebuffer.color_mask = (False, False, False, False)
        else:
            framebuffer = self._framebuffer(targets, depth)
        framebuffer.depth_mask = test == "<="
        framebuffer.scissor = box or (0, 0, *framebuffer.size)
        framebuffer.use()
        self.context.enable_only(moderngl.DEPTH_TEST * bool(depth) | moderngl.BLEND * bool(blend))
        self.context.depth_func, self.context.blend_func = test, (moderngl.ONE, _KEPT[blend])
        self.context.blend_equation = (moderngl.MIN if blend == "least" else moderngl.FUNC_ADD,) * 2
        return framebuffer

    def _unwritten_beside(self, depth: moderngl.Texture) -> moderngl.Texture:
        name = next(name for (name, *_), target in self._targets.items() if target is depth)
        return self.target(f"{name}_colour", depth.size, dtype="f1")

    def _bind(self, program: moderngl.Program) -> None:
        """No array among the values is changed in place, so the same object needs no second upload."""
        if program.glo not in self._bindings:
            uniforms = (name for name in program if isinstance(program[name], moderngl.Uniform))
            self._bindings[program.glo] = [_Binding(name, program[name]) for name in uniforms]
        unit = 0
        for binding in self._bindings[program.glo]:
            if (value := self.values.get(binding.name)) is None:
                raise AgrisimError(f"a material's uniform '{binding.name}' has no value; make it a const")
            if isinstance(value, moderngl.Texture):
                value.use(unit)
                value, unit = unit, unit + 1
            if value is binding.value:
                continue
            binding.value, uniform = value, binding.uniform
            if isinstance(value, np.ndarray):
                uniform.write(
                    (value.swapaxes(-1, -2) if uniform.matrix else value).astype(np.float32).tobytes()
                )
            else:
                uniform.value = value

    def fill(
        self,
        vertex: str,
        fragment: str,
        targets: Sequence[moderngl.Texture],
        materials: str = "",
        defines: str = "",
        depth: moderngl.Texture | None = None,
        blend: Blend = None,
        test: str = "<",
        box: tuple[int, int, int, int] | None = None,
    ) -> None:
        """Run a shader over every pixel, or over those that `depth` has empty ("<") or filled (">")."""
        self.start(targets, depth, test, blend, box)
        self.array(self.program(vertex, fragment, materials, defines), self.screen_grid).render()

    def target(
        self, name: str, size: tuple[int, int], channels: int = 1, dtype: str = "f4", smooth: bool = False
    ) -> moderngl.Texture:
        """A texture to draw into, which shaders then find under `name`. The dtype may be "depth"."""
        key = (name, channels, dtype)
        if key in self._targets and self._targets[key].size != size:
            stale = self._targets.pop(key)
            for attached in [attached for attached in self._framebuffers if stale.glo in attached]:
                self._framebuffers.pop(attached).release()
            stale.release()
        if key not in self._targets:
            if max(size) > (limit := self.context.info["GL_MAX_TEXTURE_SIZE"]):
                raise AgrisimError(f"this OpenGL driver draws at most {limit} pixels a side")
            if dtype == "depth":
                texture = self.context.depth_texture(size)
                texture.compare_func = ""
            else:
                # Three-channel formats need not be drawable.
                texture = self.context.texture(size, 4 if channels == 3 else channels, dtype=dtype)
            texture.repeat_x = texture.repeat_y = False
            texture.filter = (moderngl.LINEAR if smooth else moderngl.NEAREST,) * 2
            self._targets[key] = texture
        self.values[name] = self._targets[key]
        return self._targets[key]

    def _framebuffer(
        self, targets: Sequence[moderngl.Texture], depth: moderngl.Texture | None = None
    ) -> moderngl.Framebuffer:
        key = (*(target.glo for target in targets), depth and depth.glo)
        if key not in self._framebuffers:
            self._framebuffers[key] = self.context.framebuffer(tuple(targets), depth)
        return self._framebuffers[key]

    def upload(self, image: np.ndarray, mip_levels: int = 0) -> moderngl.Texture:
        channels = image.shape[2] if image.ndim == 3 else 1
        texture = self.context.texture(image.shape[1::-1], channels, np.ascontiguousarray(image))
        if mip_levels:
            texture.build_mipmaps(max_level=mip_levels)
            texture.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        return texture

    def copy(self, source: moderngl.Texture, target: moderngl.Texture) -> None:
        """The same bytes as texels of another size. Both have 32-bit channels."""
        self._transfer.orphan(4 * source.width * source.height * source.components)
        source.read_into(self._transfer)
        target.write(self._transfer)

    def read(self, target: moderngl.Texture, channels: int = 1) -> np.ndarray:
        # Reading all of a target's channels is a plain copy; fewer is a slow conversion.
        pixels = np.empty((target.height, target.width, target.components), _NUMPY_TYPES[target.dtype])
        self._framebuffer([target]).read_into(pixels, components=target.components, dtype=target.dtype)
        if channels == 1:
            return pixels[..., 0]
        return pixels if channels == target.components else cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
