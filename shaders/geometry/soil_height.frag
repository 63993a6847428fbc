// The soil's height under each pixel: tiles of clods at unrelated scales and angles, of which the highest shows.
// A fragment is four pixels of a row, since llvmpipe takes as long to start one as to blend the tiles.
#include "geometry/soil_map.glsl"
uniform sampler2D patch_shape, clod_tile, crumb_tile, lump_tile, grain_tile;
uniform mat3x2 clod_space, crumb_space, lump_space, grain_space;
uniform vec4 tile_depths;  // metres, in the same order
uniform float relief, clods, gravel, dry_tops;
uniform vec3 crack_shape;  // the distance in the tile at which a crack ends, the wall's steepness, the rim's height
uniform float height_bound;  // metres, at a relief of 1
uniform float fine_warp;  // metres; the more often the crumbs' tile fits into the view, the further it is pushed
uniform vec2 patch_texel;
in vec2 ground;
layout(location = 0) out ivec4 soil;

vec3 read(sampler2D tile, mat3x2 space, vec2 at) {
    return textureLod(tile, space * vec3(at, 1.0), 0.0).rgb;
}

int soil_at(vec2 ground, vec4 shape) {
    // A wave keeps the grain from repeating. Waiting for the patches to do that would take a tenth longer.
    vec2 wave = fract(ground.yx * vec2(3.7, 4.3));
    vec3 grain = read(grain_tile, grain_space, ground + 0.07 * wave * (1.0 - wave) * (1.0 - 2.0 * wave));
    // The slow patches push the tiles about, so no two copies have the same shape or spacing.
    // The grain frays their edges, so that their texels do not show close up.
    vec2 at = ground + (shape.yz + 0.02 * grain.br) * tile_depths.x;
    vec3 clod = read(clod_tile, clod_space, at), lump = read(lump_tile, lump_space, at);
    vec3 crumb = read(crumb_tile, crumb_space, ground + fine_warp * shape.zy);

    float rough = 1.0 - 0.85 * shape.w;
    vec3 levels = vec3(clod.r + min(shape.y, 0.0), crumb.r, lump.r + min(shape.z, 0.0)) * tile_depths.xyz;
    float bed = levels.y;
    levels.xz += 0.22 * bed + vec2(0.1 * tile_depths.y);  // clods are made of crumbs
    levels.z += 0.12 * clod.r * tile_depths.x;
    float top = max(bed, max(levels.x, levels.z));
    float near_clods = clamp(1.0 + (levels.x - bed) / tile_depths.y, 0.0, 1.0);
    vec2 surface = levels.x > bed ? vec2(clod.g * (0.7 + 0.3 * crumb.g), clod.b)
                                  : vec2(crumb.g * mix(1.0, clod.g, 0.7 * near_clods), crumb.b);
    surface = levels.z == top ? vec2(0.65 + 0.175 * (crumb.g + clod.g), 0.35 + 0.3 * clod.b) : surface;
    surface.x *= mix(1.0, lump.g, clamp(1.0 + (levels.z - bed) / tile_depths.z, 0.0, 1.0));
    float proud = (top - bed) / tile_depths.x;
    top = rough * (top - 0.6 * tile_depths.y) + 0.12 * shape.w * max(levels.z, 0.0);

    // Rain washes the fine soil off some crumbs, mostly where there are few clods, and they turn out to be stones.
    float stony = gravel * clamp(1.0 - 4.5 * (shape.y - clods + 0.85), 0.15, 2.0);
    float into_stone = crumb.b - 1.0 + stony;
    bool stone = into_stone > 0.0 && rough * proud < 0.04;
    top += stone ? 0.6 * shape.w * (bed - 0.2 * tile_depths.y) : 0.0;

    float sealed = clamp(2.0 * shape.w - 1.0, 0.0, 1.0);
    float crack = clamp((crack_shape.x * sealed - lump.b) * crack_shape.y, 0.0, 1.0);
    float rim = sealed * (1.0 - lump.b) * (1.0 - lump.b);  // a plate curls as it dries
    float height = shape.x + top + (0.3 + 0.7 * rough) * grain.r * tile_depths.w + crack_shape.z * (rim - 5.0 * crack);

    float open = mix(1.0, surface.x * (0.6 + 0.4 * grain.g), (stone ? 1.0 : 0.15 + 0.85 * rough) * min(relief, 1.0));
    float tone = 0.5 + 0.28 * rough * (surface.y - 0.5) + 0.3 * (grain.b - 0.5) - 0.35 * crack;
    // What stands proud dries to another colour.
    float hue = 0.5 + 0.5 * rough * proud + 0.3 * (clod.b - 0.5) + 0.25 * (grain.b - 0.5);
    float dried = 2.5 * rough * proud + 0.7 * surface.y + 0.3 * grain.r + 12.0 * shape.x + 1.5 * dry_tops - 1.5;
    vec4 finish = vec4(open * (1.0 - 0.8 * crack), tone, hue, clamp(2.0 * dried, 0.0, DRIEST) * min(8.0 * dry_tops, 1.0));
    float kind = into_stone / (stony + 1e-3);
    return pack_soil(height / height_bound, stone ? vec4(finish.x, (0.1 + 0.6 * kind) * (0.4 + 0.5 * crumb.g + 0.3 * grain.b), 0.2 + 0.6 * kind, 1.0) : finish);
}

void main() {
    vec2 knot = (gl_FragCoord.xy * vec2(1.0, 0.25) + vec2(0.0, 0.5)) * patch_texel, across = dFdx(ground);
    vec4 left = textureLod(patch_shape, knot, 0.0), right = textureLod(patch_shape, knot + vec2(patch_texel.x, 0.0), 0.0);
    soil = ivec4(soil_at(ground - 0.375 * across, mix(left, right, 0.125)), soil_at(ground - 0.125 * across, mix(left, right, 0.375)),
                 soil_at(ground + 0.125 * across, mix(left, right, 0.625)), soil_at(ground + 0.375 * across, mix(left, right, 0.875)));
}
