// Plants too many to draw one by one, as the share of each pixel that they cover and shade on average.
#include "common/camera.glsl"
#include "common/ground_maps.glsl"
#include "common/haze.glsl"
#include "common/noise.glsl"
#include "common/shadow.glsl"
#include "common/terrain.glsl"
#include "geometry/ground_map.glsl"
#include "geometry/soil_map.glsl"
uniform sampler2D thrift;    // over the image
uniform vec4 stand;          // leaf area per ground area; a plant's width and height; where the layer begins
uniform vec4 stand_rows;     // spacing, offset, where the headland begins, label
uniform vec4 stand_light, stand_colour, source_share, exposure;
uniform float contact_strength;
in vec2 ground;
#ifdef LIGHT
uniform isampler2D soil_map;
layout(location = 0, index = 0) out vec4 light;
layout(location = 0, index = 1) out vec4 kept;
#else
#include "materials"
#endif

// The share of a stretch that lies in stripes, which repeat every 1.
float striped(float middle, float stretch, float duty) {
    vec2 ends = middle + 0.5 * duty + vec2(-0.5, 0.5) * stretch;
    vec2 summed = floor(ends) * duty + min(fract(ends), duty);
    return (summed.y - summed.x) / stretch;
}

// How much of a pixel's ground the plants hide along a direction.
float hidden(vec2 at, vec2 blur, vec3 direction, float leaves) {
    float rise = max(direction.z - dot(ground_slope, direction.xy), 0.004), depth = leaves / rise;
#ifdef ROWS
    bool headland = abs(at.y) > stand_rows.z;
    float lean = stand.z * (headland ? direction.y : direction.x) / rise;
    float duty = min((stand.y + 0.6 * abs(lean)) / stand_rows.x, 1.0);
    float across = fract(((headland ? at.y : at.x) + 0.5 * lean - stand_rows.y) / stand_rows.x);
    float stretch = (headland ? blur.y : blur.x) / stand_rows.x;
    depth /= duty;
    float dense = 1.0 - exp(-depth * (1.0 + 0.3 * depth));  // Sown plants overlap less than scattered ones.
    float open = 0.5 * (wheelings.w + stand_rows.x - stand.y - 0.6 * abs(lean));
    float rut = from_wheeling(at + vec2(headland ? 0.0 : 0.5 * lean, 0.0));
    float sown = 1.0 - clamp((min(rut + 0.5 * blur.x, open) - max(rut - 0.5 * blur.x, -open)) / blur.x, 0.0, 1.0);
#ifndef LIGHT
    // While rows can be told apart, each is labelled as a solid stripe of its plants' area.
    if (stretch < 0.6) return sown * step(abs(across - round(across)), 0.5 * duty * dense);
#endif
    return sown * striped(across, stretch, duty) * dense;
#else
    return 1.0 - exp(-depth);
#endif
}

void main() {
#ifdef MAPPED
    vec4 point = ground_at(gl_FragCoord.xy);
#else
    vec4 point = vec4(ground, 0.0, 1.0);
#endif
    vec2 blur = 1.2 * (abs(dFdx(point.xy)) + abs(dFdy(point.xy))) + 1e-3;
    float range = distance(point.xyz, camera_position);
    if (point.w < 0.0 || range < stand.w) discard;
    vec2 knots = vec2(textureSize(thrift, 0));
    float leaves = stand.x * textureLod(thrift, (gl_FragCoord.xy / image_size * (knots - 1.0) + 0.5) / knots, 0.0).r;
    vec3 to_camera = towards_camera(point.xyz);
    float cover = hidden(point.xy, blur, to_camera, leaves);
#ifdef LIGHT
    float haze = haze_over(range);
    // The soil's own mottle keeps a closed canopy from looking painted.
    float mottle = 1.0 + 3.0 * (finish_of(texelFetch(soil_map, ivec2(gl_FragCoord.xy), 0).r).y - 0.5);
    vec4 shade = source_share * shadow_strength * hidden(point.xy, blur, to_source, leaves)
             + (1.0 - source_share) * (1.0 - exp(-contact_strength * leaves));
    // Leaves pass some light on, and the haze is never in shade.
    kept = (1.0 - cover) * (1.0 - shade * (0.85 - stand_colour));
    light = stand_light * mottle * cover * (1.0 - haze) + haze_light * exposure * haze * (1.0 - kept);
#else
    // A leaf lies at the pixel's centre as often as leaves cover the pixel.
    uint leaf = hash(ivec2(floor(point.xy * 200.0)), uint(stand_rows.w));
    if (cover <= float(leaf >> 8) * (1.0 / 16777216.0)) discard;
    vec3 normal = normalize(vec3(-ground_slope, 1.0));
    apply_materials(Surface(point.xyz, normal, to_camera, depth_of(point.xyz), stand_colour, stand_colour, 0.0, 1.0, 1.0, vec4(0.0), stand_rows.w, 0.0, 0.0));
#endif
}
