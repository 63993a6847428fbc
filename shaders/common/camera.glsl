// The camera, as in recipe/lens.py. Row 0 of a render target is the top of the image, so nothing is ever flipped.
// Distorting the vertices bends the labels with the images, and nothing is resampled.
uniform vec3 camera_position;
uniform mat3 camera_rotation;  // camera to world
uniform vec4 intrinsics;       // tangents to clip space: scale, then offset
uniform vec3 radial_above, radial_below;
uniform vec2 tangential;
uniform vec4 fisheye_terms;
uniform float corner_radius, fisheye_limit, nearest;
uniform vec2 depth_range;      // of an orthographic camera: its middle, and half its length
uniform vec2 image_size;
const float BEHIND_CARDS = 0.999999;  // in clip space

#if defined(ORTHOGRAPHIC)
vec4 project(vec3 world) {
    vec3 local = (world - camera_position) * camera_rotation;
    return vec4(local.xy * intrinsics.xy + intrinsics.zw, (local.z - depth_range.x) / depth_range.y, 1.0);
}

// All rays point down, so x and y say where this one starts.
vec3 ray_through(vec2 clip) {
    return camera_rotation * vec3((clip - intrinsics.zw) / intrinsics.xy, 1.0);
}

#elif defined(FISHEYE)
float radius_at(float angle) {
    float within = min(angle, fisheye_limit), square = within * within;
    vec4 k = fisheye_terms;
    return angle + within * square * (k.x + square * (k.y + square * (k.z + square * k.w)));
}

vec4 project(vec3 world) {
    vec3 local = (world - camera_position) * camera_rotation;
    float aside = length(local.xy) + 1e-9, range = length(local), angle = atan(aside, local.z);
    vec2 seen = local.xy / aside * radius_at(angle);
    // A triangle right behind the lens would span the image, so it is clipped.
    float depth = angle > min(corner_radius + 0.5, 3.0) ? 9.0 * range : range - 2.0 * nearest;
    return vec4((seen * intrinsics.xy + intrinsics.zw) * range, depth, range);
}

vec3 ray_through(vec2 clip) {
    vec2 seen = (clip - intrinsics.zw) / intrinsics.xy;
    float radius = length(seen) + 1e-9, angle = 1.6;
    for (float step = 0.8; step > 1e-6; step *= 0.5) angle += radius_at(angle) < radius ? step : -step;
    return camera_rotation * vec3(seen / radius * sin(angle), cos(angle));
}

#else
float radial_factor(float r2) {
    vec3 powers = vec3(r2, r2 * r2, r2 * r2 * r2);
    return (1.0 + dot(radial_above, powers)) / (1.0 + dot(radial_below, powers));
}

vec2 tangential_shift(vec2 t) {
    return 2.0 * t.x * t.y * tangential + tangential.yx * (dot(t, t) + 2.0 * t * t);
}

vec4 project(vec3 world) {
    vec3 local = (world - camera_position) * camera_rotation;
    // Past the corners a lens polynomial may fold a point back into the image.
    vec2 t = local.xy / max(max(local.z, length(local.xy) / corner_radius), 1e-6);
    vec2 seen = local.xy * radial_factor(dot(t, t)) + local.z * tangential_shift(t);
    return vec4(seen * intrinsics.xy + local.z * intrinsics.zw, local.z - 2.0 * nearest, local.z);
}

// The world direction through a point of clip space, of unit depth.
vec3 ray_through(vec2 clip) {
    vec2 seen = (clip - intrinsics.zw) / intrinsics.xy, t = seen;
    for (int i = 0; i < 12; i++) t = (seen - tangential_shift(t)) / radial_factor(dot(t, t));
    return camera_rotation * vec3(t, 1.0);
}
#endif

vec2 to_pixels(vec4 clip) {
    return (clip.xy / clip.w * 0.5 + 0.5) * image_size;
}

float depth_of(vec3 world) {
#ifdef FISHEYE
    return distance(world, camera_position);
#else
    return dot(world - camera_position, camera_rotation[2]);
#endif
}

#ifdef ORTHOGRAPHIC
vec3 towards_camera(vec3 world) {
    return vec3(0.0, 0.0, 1.0);
}

vec3 point_along(vec3 ray, float depth) {
    return camera_position + vec3(ray.xy, -depth);
}
#else
vec3 towards_camera(vec3 world) {
    return normalize(camera_position - world);
}

vec3 point_along(vec3 ray, float depth) {
    return camera_position + ray * depth;
}
#endif
