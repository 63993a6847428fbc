// A mesh has textures of its own, so it is shaded as it is drawn.
#include "geometry/card_surface.glsl"
#include "geometry/mask.glsl"
uniform sampler2D atlas_colour;
in vec3 position, normal, tint;
in vec2 uv;
in float sky;
flat in float number;

void main() {
    vec4 level = 2.0 * texture(atlas_colour, uv);
#ifndef OPAQUE
    cut_out(uv);
#endif
    vec3 face = normalize(normal + vec3(0.0, 0.0, 1e-12));  // its normals may cancel
    shade_card(int(number), position, face, vec3(0.0), level * level * vec4(tint, 1.0), sky);
}
