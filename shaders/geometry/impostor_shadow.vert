#include "common/ground_maps.glsl"
#include "common/levels.glsl"
#include "geometry/impostor.glsl"
uniform float shadow_texel;  // metres
out vec2 uv;
flat out float weight;

void main() {
    float texel = shadow_texel * spread_at((shadow_space * vec4(ball.xyz, 1.0)).xy);
    float half_side = max(ball.w, 1.5 * texel), level = level_for(2.0 * half_side / texel);
    vec2 corner = corner_of(1.5 * exp2(level) / picture.z);
    uv = in_level(in_sheet(corner), level);
    weight = ball.w * ball.w / (half_side * half_side);
    // A rosette's leaves lie nearer to level than to square with the source.
    vec3 normal = normalize(to_source + vec3(0.0, 0.0, 0.6 * clamp(2.0 - 4.0 * plant.w / ball.w, 0.0, 1.0)));
    vec3 position = facing(normal, -normalize(to_source.xy + 1e-6), half_side * corner);
    gl_Position = vec4(shadow_coordinates(position).xy * 2.0 - 1.0, 0.0, 1.0);
}
