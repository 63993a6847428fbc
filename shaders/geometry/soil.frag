// Lights the soil's height map, which shadows itself along the source's direction.
#define SOIL
#include "common/camera.glsl"
#include "common/noise.glsl"
#include "common/shadow.glsl"
#include "common/terrain.glsl"
#include "geometry/ground_map.glsl"
#include "geometry/soil_map.glsl"
#include "materials"
uniform isampler2D soil_map;
uniform sampler2D patch_look;
#ifdef TERRAIN
uniform sampler2D patch_lie;
#endif
uniform float height_scale;  // metres for a height of 1 in the map
uniform float sheen;
uniform vec2 map_texel, patch_texel;
uniform vec4 dry_reflectance, damp_reflectance, pale_reflectance, gravel_reflectance, hue_shift, clod_colour, leaf_transmittance;
uniform float march_start, march_growth;  // metres, and the factor from step to step
uniform vec2 source_bearing;
uniform float source_slope, horizon_sharpness, contact_strength;
uniform float soil_top;  // the height that counts as z = 0
#ifdef SOIL_PHOTO
uniform sampler2D soil_photo;
uniform mat3x2 photo_space;
uniform vec4 photo_bands, photo_gain;
uniform float photo_level;
uniform vec2 photo_rim;  // half a texel, beyond which filtering would wrap round
#endif
uniform float metres_per_pixel;  // that the march is laid out for
in vec2 ground;
in vec4 pixels_per_metre;

int soil_at(vec2 pixel) {
    return textureLod(soil_map, pixel * map_texel, 0.0).r;
}

float height_at(vec2 pixel) {
    return height_of(soil_at(pixel)) * height_scale;
}

float source_past_clods(float height, float jitter, mat2 to_image, float coarseness) {
#ifdef SHADOWS
    float growth = coarseness == 1.0 ? march_growth : max(march_growth * pow(coarseness, -1.0 / MARCH_STEPS), 1.25);
    float reach = march_start * coarseness * mix(1.0, growth, jitter), horizon = 0.0;
    float per_metre = 1.0 / reach;
    vec2 offset = to_image * source_bearing * reach;
    for (int i = 0; i < MARCH_STEPS; i++) {
        horizon = max(horizon, (height_at(gl_FragCoord.xy + offset) - height) * per_metre);
        offset *= growth;
        per_metre *= 1.0 / growth;
    }
    return 1.0 - shadow_strength * clamp(0.5 + (horizon - source_slope) * horizon_sharpness, 0.0, 1.0);
#else
    return 1.0;
#endif
}

// Where the view grazes, a pixel spans many clods and shows their faces, so its length counts for less.
mat2 to_image_at(vec4 point) {
    vec2 across = dFdx(point.xy), down = dFdy(point.xy);
    across *= min(2.0 * point.w / (length(across) + 1e-9), 1.0);
    down *= min(2.0 * point.w / (length(down) + 1e-9), 1.0);
    float area = across.x * down.y - across.y * down.x;
    return mat2(down.y, -across.y, -down.x, across.x) / min(area, -0.15 * point.w * point.w);
}

void main() {
    vec2 pixel = gl_FragCoord.xy;
#ifdef MAPPED
    vec4 point = ground_at(pixel);
    mat2 to_image = to_image_at(point);
    if (point.w < 0.0) discard;
    vec3 position = point.xyz;
    float coarseness = point.w / metres_per_pixel;
#else
    mat2 to_image = mat2(pixels_per_metre);
    vec3 position = vec3(ground, 0.0);  // the relief is lit, not displaced
    const float coarseness = 1.0;
#endif
    float height = height_at(pixel);
    vec4 finish = finish_of(soil_at(pixel));
    // The patches are smooth, so one texel picked at random does for a blend of four.
    vec4 look = textureLod(patch_look, (0.25 * pixel + vec2(dither(pixel), dither(pixel.yx))) * patch_texel, 0.0);
    vec2 rise = vec2(height_at(pixel + vec2(1.0, 0.0)), height_at(pixel + vec2(0.0, 1.0))) - height;
    vec2 gradient = rise * to_image;
    // Steps that vary with the soil's own grain fray a shadow as crumbs do, where a dither would show.
    float past_clods = source_past_clods(height, fract(2.0 * finish.y), to_image, coarseness);
#ifdef TERRAIN
    vec4 lie = textureLod(patch_lie, (0.25 * pixel + 0.5) * patch_texel, 0.0);
    gradient += lie.xy;
    look.w *= 1.0 - contact_strength * min(0.9 * lie.w / tillage.w, 0.5);
#ifndef MAPPED
    position.z = -lie.w;
#endif
#ifdef SHADOWS
    // The clods' own horizon takes the ground for level, which would leave a sunny flank too dark.
    past_clods = mix(past_clods, 1.0, clamp(-1.5 * dot(lie.xy, source_bearing), 0.0, 0.8));
    past_clods *= 1.0 - shadow_strength * clamp(0.5 + (lie.z - 0.7 * max(height, -0.01)) * 25.0 * min(horizon_sharpness * source_slope, 2.0), 0.0, 1.0);
#endif
#endif
    float below = min(height - soil_top, 0.0);
    float past_plants = source_on_ground(position + vec3(0.0, 0.0, 0.35 * below));

    Surface s;
    s.position = position;
    s.depth = depth_of(s.position);
    s.to_camera = towards_camera(s.position);
#ifdef OBLIQUE
    // What shows faces the camera, also where the next pixel is on a nearer clod.
    gradient -= s.to_camera.xy * max(dot(gradient, s.to_camera.xy) - 0.7 * s.to_camera.z, 0.0) / (dot(s.to_camera.xy, s.to_camera.xy) + 0.01);
#endif
    s.normal = normalize(vec3(-gradient, 1.0 + 0.15 * (abs(gradient.x) + abs(gradient.y))));
    bool stone = finish.w > 0.97;
    vec4 earth = mix(dry_reflectance, damp_reflectance, look.x * (0.5 + finish.y));
    earth = mix(earth, pale_reflectance, finish.w * (1.0 - 0.6 * look.x));
    s.reflectance = (stone ? gravel_reflectance : earth) * (0.2 + 1.6 * finish.y);
#ifdef SOIL_PHOTO
    vec2 mirrored = abs(2.0 * fract(0.5 * (photo_space * vec3(position.xy, 1.0))) - 1.0);
    vec4 level = textureLod(soil_photo, clamp(mirrored, photo_rim, 1.0 - photo_rim), clamp(photo_level + log2(coarseness), 0.0, 6.0));
    s.reflectance = mix(s.reflectance, level * level * photo_gain, photo_bands);
#endif
    s.reflectance *= 0.5 + look.y + hue_shift * (look.z - 0.5) + clod_colour * (finish.z - 0.5);
    s.transmittance = vec4(0.0);
    s.gloss = sheen * (0.4 + 0.6 * look.x) * (1.0 - 0.7 * finish.w);
    s.source = past_plants * past_clods * mix(1.0, finish.x, 0.35 * contact_strength);
    s.sky = look.w * mix(1.0, finish.x, contact_strength);
    s.leak = leaf_transmittance * (0.15 * (1.0 - past_plants) + 0.4 * (1.0 - look.w)) + 0.22 * dry_reflectance * finish.x;
    s.card = 0.0;
    s.equipment = 0.0;
    s.label = 0.0;
    apply_materials(s);
}
