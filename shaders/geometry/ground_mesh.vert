// One square of the near ground. Towards where its neighbours are twice as large, every second vertex slides
// onto the one before it, so that no crack opens between them.
#include "geometry/pixel_size.glsl"
#include "geometry/soil_height.glsl"
#include "geometry/soil_patches.glsl"
uniform float squares_away;  // A square is split when the camera is nearer than so many times its side.
uniform float height_scale;
in vec2 grid;
in vec3 square;  // its corner in cells, and a cell's side
out vec4 point;

float range_of(vec2 at) {
    return distance(vec3(at, dot(ground_slope, at)), camera_position);
}

void main() {
    vec2 cell = floor(vec2(0.5 + 0.5 * grid.x, grid.y) * CELLS + 0.5);
    float sides = range_of((square.xy + cell) * square.z) / (CELLS * square.z);
    cell -= mod(cell, 2.0) * clamp((sides - squares_away - 1.6) / (squares_away - 1.7), 0.0, 1.0);
    vec2 at = (square.xy + cell) * square.z;
    float spacing = range_of(at) / (1.5 * squares_away * CELLS);
    vec4 shape, look;
    patches_at(at, 0.25 * spacing, shape, look);
    float clods = height_of(soil_at(at, shape, 0.7 * spacing, vec2(0.0))) * height_scale;
    point = vec4(at, terrain_height(at) + clods, pixel_size(at));
    gl_Position = project(point.xyz);
}
