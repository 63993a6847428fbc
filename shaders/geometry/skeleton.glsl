// Bends a flat strip along its midrib. Every card is an instance of one of a few grids.
#include "common/terrain.glsl"
in vec4 root;     // position, yaw
in vec4 spine;    // length, breadth, pitch at the base, arch
in vec4 blade;    // twist, fold, sway, ruffle
in vec4 joints;   // where it kinks and how far, stretch of its base, sheath
in vec4 rect;     // in the atlas: corner, extent
in vec4 details;  // roll, number, label, meander

struct Joint {
    vec3 position;
    float height;  // over the ground
    vec2 uv;
    vec3 angles;  // yaw, pitch and bank of the surface
};

#ifdef MESH
// A user's mesh is only turned, scaled and moved.
in vec3 vertex;
in vec2 vertex_uv;

vec3 turned(vec3 own) {
    return mat3(cos(root.w), sin(root.w), 0.0, -sin(root.w), cos(root.w), 0.0, 0.0, 0.0, 1.0) * own;
}

Joint joint_here() {
    vec3 position = root.xyz + spine.x * turned(vertex);
    float ground = terrain_height(position.xy);
    position.z = max(position.z, ground);
    return Joint(position, position.z - ground, vertex_uv, vec3(0.0));
}
#else
in vec2 grid;       // across from -1 to 1, along from 0 to 1
in float sprite;    // its line in atlas_widths
uniform vec3 trim;  // the grid's quads across and along, and its place in that line
uniform sampler2D atlas_widths;

// Level and rise of a circle's arc: its chord points midway between the two ends' directions.
vec2 arc(float pitch, float span) {
    float half_arc = 0.5 * spine.w * span;
    float chord = span * (1.0 - half_arc * half_arc * (1.0 / 6.0 - half_arc * half_arc / 130.0));
    return chord * vec2(cos(pitch - half_arc), sin(pitch - half_arc));
}

Joint bend(vec2 at) {
    float t = at.y + joints.z * at.y * (1.0 - at.y), before = min(t, joints.x);
    float pitch = spine.z - spine.w * t - joints.y * step(joints.x, t);
    vec2 heading = vec2(cos(root.w), sin(root.w));
    vec3 side = vec3(heading.y, -heading.x, 0.0);
    vec3 along = vec3(heading * cos(pitch), sin(pitch));
    vec3 up = cross(side, along);

    vec2 reach = arc(spine.z, before) + arc(spine.z - spine.w * before - joints.y, t - before);
    float aside = blade.z * t * t + details.w * t * sin(9.0 * t + 23.0 * root.w);
    vec3 midrib = vec3(heading * reach.x, reach.y) + aside * side;
    float fold = mix(blade.y, 1.35, min(joints.w * max(1.0 - 2.5 * t, 0.0), 1.0));

    float turn = details.x + blade.x * t;
    vec3 flank = side * cos(turn) + up * sin(turn), face = up * cos(turn) - side * sin(turn);
    vec3 across = flank * cos(fold) + face * sin(fold) * sign(at.x);
    // For the light, the crease is rounded over one quad.
    float bank = turn + fold * clamp(at.x * max(0.5 * trim.x, 1.0), -1.0, 1.0);
    float ruffle = 0.1 * blade.w * at.x * at.x * sin(17.0 * t + 40.0 * root.w + 1.3 * at.x);

    vec3 position = root.xyz + spine.x * midrib + 0.5 * spine.y * (at.x * across + ruffle * face);
    // Leaves that reach the ground lie on it, over the straw.
    float ground = terrain_height(position.xy);
    position.z = max(position.z, ground + 0.0025 * min(details.z, 1.0) + 0.001 * t * fract(9.0 * root.w));
    vec2 uv = rect.xy + rect.zw * vec2(0.5 + 0.5 * at.x, at.y);
    return Joint(position, position.z - ground, uv, vec3(root.w - 1.8 * blade.z * t, pitch, bank));
}

// Half of a leaf's sprite is clear, so the strip is cut back to near its outline.
Joint joint_here() {
    float width = texelFetch(atlas_widths, ivec2(trim.z + grid.y * trim.y + 0.5, sprite), 0).r;
    return bend(vec2(clamp(grid.x, -width, width), grid.y));
}
#endif
