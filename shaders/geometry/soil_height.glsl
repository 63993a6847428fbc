// The soil's height and finish: tiles of clods at unrelated scales and angles, of which the highest shows.
#include "geometry/soil_map.glsl"
uniform sampler2D clod_tile, crumb_tile, lump_tile, grain_tile;
uniform mat3x2 clod_space, crumb_space, lump_space, grain_space;
uniform vec4 tile_depths;  // metres, in the same order
uniform float relief, gravel, dry_tops;
uniform vec3 crack_shape;  // the distance in the tile at which a crack ends, the wall's steepness, the rim's height
uniform float height_bound;  // metres, at a relief of 1
uniform float fine_warp;  // metres; the more often the crumbs' tile fits into the view, the further it is pushed
uniform vec4 tile_levels;  // to add to the logarithm of the pixel's size, where the tiles have mipmaps

vec3 read(sampler2D tile, mat3x2 space, vec2 at, float level) {
    return textureLod(tile, space * vec3(at, 1.0), level).rgb;
}

// `climb` moves the fine tiles up the face of a solid clod, where they would else be stretched.
int soil_at(vec2 ground, vec4 shape, float pixel_size, vec2 climb) {
#ifdef OBLIQUE
    float fray = 2.0 * (shape.y - clods + 0.85);  // of the line where one level of detail ends
    vec4 level = tile_levels + log2(pixel_size) + fray;
#else
    const float fray = 0.0;
    const vec4 level = vec4(0.0);
#endif
#if defined(DISTANT) && !defined(CELLS)
    // Averaged away, the grain would leave the soil smooth. Enlarged, it stands for what lies between clod and patch.
    float octave = max(floor(tile_levels.w + log2(pixel_size) + fray + 1.1), 0.0), enlarged = exp2(octave);
    float grain_depth = tile_depths.w * exp2((0.88 - 0.025 * min(octave, 14.0)) * octave), grain_tone = 0.3 * exp2(-0.08 * octave);
#else
    float enlarged = 1.0, grain_depth = tile_depths.w, grain_tone = 0.3;
#endif
    // A wave keeps the grain from repeating. Waiting for the patches to do that would take a tenth longer.
    vec2 fine = (ground + climb) / enlarged, wave = fract(fine.yx * vec2(3.7, 4.3));
    vec3 grain = read(grain_tile, grain_space, fine + 0.07 * wave * (1.0 - wave) * (1.0 - 2.0 * wave), 0.0);
    // The slow patches push the tiles about, so no two copies have the same shape or spacing.
    // The grain frays their edges, so that their texels do not show close up.
    vec2 at = ground + (shape.yz + 0.02 * grain.br) * tile_depths.x;
#ifdef CLODLESS  // The coarse tiles' means.
    const vec3 clod = vec3(0.10, 0.76, 0.46), lump = vec3(0.07, 0.86, 0.50), crumb = vec3(0.07, 0.80, 0.45);
#else
    vec3 clod = read(clod_tile, clod_space, at, level.x), lump = read(lump_tile, lump_space, at, level.z);
    vec3 crumb = read(crumb_tile, crumb_space, ground + climb + fine_warp * shape.zy, level.y);
#endif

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
#ifdef DISTANT
    // Stones far smaller than a pixel only pale it.
    float unresolved = smoothstep(1.5, 3.5, tile_levels.y + log2(pixel_size) + 1.0), paled = 1.5 * stony * unresolved;
    stony = stony * (1.0 - unresolved) - 0.01 * unresolved;
#else
    const float paled = 0.0;
#endif
    float into_stone = crumb.b - 1.0 + stony;
    bool stone = into_stone > 0.0 && rough * proud < 0.04;
    top += stone ? 0.6 * shape.w * (bed - 0.2 * tile_depths.y) : 0.0;

    float sealed = clamp(2.0 * shape.w - 1.0, 0.0, 1.0);
    float crack = clamp((crack_shape.x * sealed - lump.b) * crack_shape.y, 0.0, 1.0);
    float rim = sealed * (1.0 - lump.b) * (1.0 - lump.b);  // a plate curls as it dries
    float grains = grain.r * grain_depth - 0.08 * (grain_depth - tile_depths.w);  // about its mean
    float height = shape.x + top + (0.3 + 0.7 * rough) * grains + crack_shape.z * (rim - 5.0 * crack);

    float open = mix(1.0, surface.x * (0.6 + 0.4 * grain.g), (stone ? 1.0 : 0.15 + 0.85 * rough) * min(relief, 1.0));
    float tone = 0.5 + 0.28 * rough * (surface.y - 0.5) + grain_tone * (grain.b - 0.5) - 0.35 * crack;
    // What stands proud dries to another colour.
    float hue = 0.5 + 0.5 * rough * proud + 0.3 * (clod.b - 0.5) + 0.25 * (grain.b - 0.5);
    float dried = 2.5 * rough * proud + 0.7 * surface.y + 0.3 * grain.r + 12.0 * shape.x + 1.5 * dry_tops - 1.5;
    vec4 finish = vec4(open * (1.0 - 0.8 * crack), tone, hue, min(clamp(2.0 * dried, 0.0, DRIEST) * min(8.0 * dry_tops, 1.0) + paled, DRIEST));
    float kind = into_stone / (abs(stony) + 1e-3);
    return pack_soil(height / height_bound, stone ? vec4(finish.x, (0.1 + 0.6 * kind) * (0.4 + 0.5 * crumb.g + 0.3 * grain.b), 0.2 + 0.6 * kind, 1.0) : finish);
}
