// Shades the card that the card map holds at each pixel.
#include "geometry/card_map.glsl"
#include "geometry/card_surface.glsl"
uniform isampler2D card_map;
uniform sampler2D atlas_colour, atlas_slope;
noperspective in vec3 ray;

void main() {
    CardSample card = unpack_card(texelFetch(card_map, ivec2(gl_FragCoord.xy), 0));
    vec4 level = 2.0 * textureLod(atlas_colour, card.uv, 0.0);
    vec2 slope = (textureLod(atlas_slope, card.uv, 0.0).rg - 128.0 / 255.0) * 2.0;
    vec3 c = cos(card.angles), s = sin(card.angles);
    vec3 along = vec3(c.x * c.y, s.x * c.y, s.y), side = vec3(s.x, -c.x, 0.0), up = vec3(-c.x * s.y, -s.x * s.y, c.y);
    vec3 across = side * c.z + up * s.z, face = up * c.z - side * s.z;
    // The crinkle is negative if the sprite is mirrored.
    vec3 bump = slope.x * across + slope.y * (look_of(card.number, 2).y < 0.0 ? -along : along);
#ifdef SPRITES
    vec4 seen = look_of(card.number, 3);  // the direction to the camera, and the source's share
    Surface surface = card_surface(card.number, vec3(0.0), seen.xyz, face, bump, level * level, card.sky);
    surface.depth = card.depth;
    surface.source = seen.w;
    surface.leak += 0.25 * leaf_transmittance * (1.0 - seen.w);
#else
    vec3 position = point_along(ray, card.depth);
    Surface surface = card_surface(card.number, position, towards_camera(position), face, bump, level * level, card.sky);
#endif
    apply_materials(surface);
}
