// OpenCV's camera. Row 0 of a render target is the top of the image, so nothing is ever flipped.
uniform vec3 camera_position;
uniform mat3 camera_rotation;  // camera to world
uniform vec4 intrinsics;       // tangents to clip space: scale, then offset
uniform vec3 radial_above, radial_below;
uniform vec2 tangential;
uniform float corner_radius;
uniform vec2 image_size;
const float BEHIND_CARDS = 0.999999;  // in clip space

float radial_factor(float r2) {
    vec3 powers = vec3(r2, r2 * r2, r2 * r2 * r2);
    return (1.0 + dot(radial_above, powers)) / (1.0 + dot(radial_below, powers));
}

vec2 tangential_shift(vec2 t) {
    return 2.0 * t.x * t.y * tangential + tangential.yx * (dot(t, t) + 2.0 * t * t);
}

// Distorting the vertices bends the labels with the images, and nothing is resampled.
vec4 project(vec3 world) {
    vec3 local = (world - camera_position) * camera_rotation;
    // Past the corners a lens polynomial may fold a point back into the image.
    vec2 t = local.xy / max(max(local.z, length(local.xy) / corner_radius), 1e-6);
    vec2 seen = local.xy * radial_factor(dot(t, t)) + local.z * tangential_shift(t);
    float near = 0.02 * camera_position.z;
    return vec4(seen * intrinsics.xy + local.z * intrinsics.zw, local.z - 2.0 * near, local.z);
}

float depth_of(vec3 world) {
    return dot(world - camera_position, camera_rotation[2]);
}

vec3 towards_camera(vec3 world) {
    return normalize(camera_position - world);
}

vec3 point_along(vec3 ray, float depth) {
    return camera_position + ray * depth;
}

vec2 to_pixels(vec4 clip) {
    return (clip.xy / clip.w * 0.5 + 0.5) * image_size;
}

// The world direction through a point of clip space, of unit depth.
vec3 ray_through(vec2 clip) {
    vec2 seen = (clip - intrinsics.zw) / intrinsics.xy, t = seen;
    for (int i = 0; i < 12; i++) t = (seen - tangential_shift(t)) / radial_factor(dot(t, t));
    return camera_rotation * vec3(t, 1.0);
}
