// What varies slowly over the soil. None of it repeats.
#include "common/noise.glsl"
#include "common/terrain.glsl"
#include "geometry/soil_map.glsl"
uniform uint soil_key;
uniform float lumps, crust, furrows, furrow_spacing, tracks, row_spacing, mottle;

// How much shows of a pattern with this period, among knots four pixels apart.
float resolved(float period, float pixel_size) {
#ifdef DISTANT
    return smoothstep(4.0, 12.0, period / pixel_size);
#else
    return 1.0;
#endif
}

// shape: height in metres, lift of the clods, lift of the lumps, smoothness. look: dampness, tone, hue, from 0 to 1.
void patches_at(vec2 ground, float pixel_size, out vec4 shape, out vec4 look) {
    const mat2 askew = mat2(0.8, 0.6, -0.6, 0.8);
    vec4 broad = noise(askew * ground / vec2(0.7, 0.9), soil_key) * resolved(1.4, pixel_size);
    // Tillage draws patches out along the rows.
    vec4 banded = noise(ground / vec2(0.17, 0.5), soil_key + 1u) * resolved(0.4, pixel_size);
    vec4 middle = noise(ground * askew / 0.11, soil_key + 2u) * resolved(0.22, pixel_size);
    vec4 fine = noise(askew * askew * ground / 0.04, soil_key + 3u) * resolved(0.08, pixel_size);
#ifdef DISTANT
    // From afar: the passes of the tools, and changes of the soil itself.
    broad += 0.45 * noise(ground / vec2(0.9, 14.0), soil_key + 4u) * resolved(1.8, pixel_size);
    broad += 0.4 * noise(ground * askew / 4.3, soil_key + 5u) * resolved(8.0, pixel_size);
    broad += 0.55 * noise(askew * ground / 19.0, soil_key + 6u) * resolved(38.0, pixel_size);
#endif

    float groove = 0.5 + 0.5 * resolved(furrow_spacing, pixel_size) * cos(6.283 * (ground.x + 0.012 * banded.x + 0.005 * middle.w) / furrow_spacing);
    float height = 0.007 * banded.y + 0.004 * middle.x + 0.0015 * fine.x - furrows * groove * groove * (1.0 + banded.z);

    float lane = floor(ground.x / row_spacing);
    vec4 tyre = unpack(hash(ivec2(lane, 0), soil_key));
    float across = ground.x - (lane + 0.5) * row_spacing + 0.02 * broad.x;
    float pressed = step(0.5 + 0.499 * tyre.x, tracks) * smoothstep(0.0, 0.05, 0.15 + 0.03 * tyre.y - abs(across));
    pressed *= smoothstep(0.0, 0.1, 0.5 - abs(across) / row_spacing);
    pressed *= resolved(row_spacing, pixel_size);
#ifdef TERRAIN
    float aside = from_wheeling(ground), rutted = 1.0 - smoothstep(0.3, 0.6, aside / wheelings.w);
    across = rutted > pressed ? aside : across;
    pressed = max(pressed, rutted * resolved(2.0 * wheelings.w, pixel_size));
#endif
    float lug = resolved(0.08, pixel_size) * sin(6.283 * ((ground.y + 0.9 * sign(tyre.z) * abs(across)) / (0.12 + 0.03 * tyre.w)
                             + 0.5 * smoothstep(-0.015, 0.015, across)) + 0.7 * fine.y);
    height -= pressed * (0.005 + (0.011 + 0.007 * banded.w + 0.004 * middle.y) * smoothstep(-0.2, 0.9, lug));

    float sealed = smoothstep(-0.35, 0.35, 2.6 * crust - 1.3 + 0.65 * broad.y + 0.3 * banded.w + 0.15 * middle.y);
    float coarse = 0.22 * broad.z + 0.2 * banded.z + 0.12 * middle.z - 0.1 * groove;
    shape = vec4(height, clods - 0.85 + coarse, 0.9 * lumps - 1.0 + coarse + 0.2 * middle.w, max(sealed, 0.75 * pressed));

    float damp = smoothstep(-0.3, 0.9, broad.w + 0.6 * banded.x + 0.3 * middle.z + 0.15 * fine.z + 0.3 * pressed);
    vec2 stain = mottle * (0.4 * broad.xz + 0.3 * banded.wy + 0.2 * middle.yx + 0.15 * fine.wz);
    look = vec4(damp, 0.5 + 0.5 * stain, 1.0);
}
