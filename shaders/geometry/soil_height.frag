// A fragment is four pixels of a row, since llvmpipe takes long to start one.
#include "common/camera.glsl"
#include "common/terrain.glsl"
#include "geometry/ground_map.glsl"
#include "geometry/soil_height.glsl"
uniform sampler2D patch_shape;
uniform vec2 patch_texel;
uniform float metres_per_pixel;
in vec2 ground;
layout(location = 0) out ivec4 soil;

int soil_along(float share, vec4 left, vec4 right) {
#ifdef MAPPED
    vec2 start = vec2(4.0 * gl_FragCoord.x - 1.5, gl_FragCoord.y);
    vec4 first = ground_at(start), last = ground_at(start + vec2(3.0, 0.0));
    vec2 across = last.xy - first.xy;
    bool parted = dot(across, across) > 150.0 * first.w * first.w;  // by the outline of a clod or a ridge
    vec2 proud = vec2(first.z - terrain_height(first.xy), last.z - terrain_height(last.xy));
    vec3 point = mix(vec3(first.xy, proud.x), vec3(last.xy, proud.y), parted ? round(share) : (share - 0.125) / 0.75);
    vec2 climb = 0.7 * point.z * normalize(first.xy - camera_position.xy + 1e-6);
    return soil_at(point.xy, mix(left, right, share), abs(first.w), climb);
#else
    return soil_at(ground + (share - 0.5) * dFdx(ground), mix(left, right, share), metres_per_pixel, vec2(0.0));
#endif
}

void main() {
    vec2 knot = (gl_FragCoord.xy * vec2(1.0, 0.25) + vec2(0.0, 0.5)) * patch_texel;
    vec4 left = textureLod(patch_shape, knot, 0.0), right = textureLod(patch_shape, knot + vec2(patch_texel.x, 0.0), 0.0);
    soil = ivec4(soil_along(0.125, left, right), soil_along(0.375, left, right),
                 soil_along(0.625, left, right), soil_along(0.875, left, right));
}
