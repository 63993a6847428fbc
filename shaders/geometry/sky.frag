// Whatever lies above the horizon: blue sky, the glow of the source, clouds, and far woods.
#include "common/ground_maps.glsl"
#include "common/haze.glsl"
#include "common/noise.glsl"
#include "common/terrain.glsl"
uniform vec4 zenith_light, cloud_light, glow_light, wood_light, exposure;
uniform float clouds, trees;  // a share, and radians
uniform uint sky_key;
noperspective in vec3 ray;
layout(location = 0) out vec4 target;

void main() {
    if (ray.z < dot(ground_slope, ray.xy)) discard;
#ifdef MASK
    target = vec4(1.0 / 255.0);
#else
    vec3 towards = normalize(ray);
    float up = max(towards.z, 0.0), sunward = 0.5 + 0.5 * dot(towards, to_source);
    vec4 light = mix(zenith_light, haze_light, exp(-5.5 * up));

    vec2 at = towards.xy / (up + 0.13);
    vec4 billows = 0.55 * noise(1.1 * at, sky_key) + 0.27 * noise(2.7 * at.yx + 0.4, sky_key + 1u)
                   + 0.13 * noise(6.1 * at + 0.7, sky_key + 2u) + 0.06 * noise(15.0 * at.yx, sky_key + 3u);
    float thickness = billows.x + 1.3 * clouds - 0.68;
    vec4 cloud = cloud_light * (1.1 - 0.4 * smoothstep(0.05, 0.9, thickness + 0.4 * billows.y) + 0.15 * billows.z);
    float clouded = smoothstep(-0.06, 0.16, thickness) * smoothstep(-0.02, 0.1, up);
    light = mix(light, cloud, clouded);
    light += glow_light * (0.004 / (1.01 - sunward) + (1.0 - clouded) * 60.0 * step(0.99996, sunward));

    vec2 bearing = normalize(towards.xy + 1e-9);
    float over = towards.z - dot(ground_slope, towards.xy);
    vec4 woods = noise(bearing * 5.0, sky_key + 4u), crowns = noise(bearing / (0.4 * trees + 1e-3), sky_key + 5u);
    vec4 leaves = noise(bearing * (1.0 + over) / (0.1 * trees + 1e-3), sky_key + 6u);
    float top = trees * (0.12 + 0.09 * leaves.x + sqrt(clamp(9.0 * (woods.x + 0.2 * crowns.z + 0.15), 0.0, 1.0))
                         * (0.55 + 0.3 * sqrt(abs(crowns.x)) + 0.2 * woods.y));
    vec4 wood = mix(wood_light * (1.0 + 0.6 * leaves.y + 0.5 * crowns.y + 0.5 * over / (trees + 1e-6)), haze_light, haze_over(horizon * (0.85 + 0.3 * woods.z)));
    target = mix(light, wood, 1.0 - smoothstep(0.92 * top, top + 1e-6, over)) * exposure;
#endif
}
