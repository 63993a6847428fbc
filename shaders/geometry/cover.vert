// Each card hides the sky from the ground below it: a soft blot, wider and fainter the higher the card is.
#include "common/ground_maps.glsl"
#include "geometry/skeleton.glsl"
uniform float cover_texel;  // metres
out vec2 offset;
flat out vec2 weight;

void main() {
    Joint middle = bend(vec2(0.0, 0.6));
    float area = 0.5 * spine.x * spine.y, height = middle.height + 0.004;
    float spread = spread_at(cover_space * vec3(middle.position.xy, 1.0));
    float radius = max(0.45 * spine.x + 1.3 * height, 1.5 * cover_texel * spread * sqrt(spread));
    offset = vec2(grid.x, 2.0 * grid.y - 1.0);
    weight = 0.955 * area / (radius * radius) * vec2(1.0, height);  // 3/pi makes the blot's integral the area
    gl_Position = vec4(cover_coordinates(middle.position.xy + offset * radius) * 2.0 - 1.0, 0.0, 1.0);
}
