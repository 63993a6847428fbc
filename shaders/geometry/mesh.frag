// A mesh has textures of its own, so it is shaded as it is drawn.
#include "geometry/behind_ground.glsl"
#include "geometry/card_surface.glsl"
#include "geometry/mask.glsl"
uniform sampler2D atlas_colour;
in vec3 position, normal, tint;
in vec2 uv;
in float sky;
flat in float number;

void main() {
    vec4 level = 2.0 * texture(atlas_colour, uv);
    hide_behind_ground(gl_FragCoord.z);
#ifndef OPAQUE
    cut_out(uv);
#endif
    vec3 face = normalize(normal + vec3(0.0, 0.0, 1e-12));  // its normals may cancel
    vec4 pattern = level * level * vec4(tint, 1.0);
    apply_materials(card_surface(int(number), position, towards_camera(position), face, vec3(0.0), pattern, sky));
}
