#include "common/camera.glsl"
#include "common/terrain.glsl"

// Metres of ground to a pixel. Where the view grazes, it is between the pixel's width and its far greater length.
float pixel_size(vec2 at) {
    float width = 2.0 / (intrinsics.x * image_size.x);
#ifdef ORTHOGRAPHIC
    return width;
#else
    vec3 point = vec3(at, dot(ground_slope, at));
    float height = camera_position.z - dot(ground_slope, camera_position.xy), range = distance(point, camera_position);
    return width * max(depth_of(point), 0.5 * range) * min(sqrt(sqrt(range / height)), 2.0);
#endif
}
