// The lie of the land, as in scene/terrain.py: a sloping plane, and what is sunk into it.
uniform vec2 ground_slope;
uniform vec4 tillage;    // metres: ridges, beds, ruts, and from row to row
uniform vec3 alleys;     // period, middle, width
uniform vec2 tilled_to;  // x and y
uniform vec4 wheelings;  // period, middle, gauge, width
uniform vec2 driven_to;  // x and y

float from_nearest(float x, float period) {
    return abs(x - roundEven(x / period) * period);
}

float from_wheeling(vec2 at) {
    float across = abs(from_nearest(at.x - wheelings.y, wheelings.x) - 0.5 * wheelings.z);
    float along = abs(abs(abs(at.y) - driven_to.y) - 0.5 * wheelings.z);
    return abs(at.x) < driven_to.x ? (abs(at.y) < driven_to.y ? min(across, along) : along) : 1e9;
}

float sunk(vec2 at) {
#ifdef TERRAIN
    float across = at.x + 0.012 * sin(1.9 * at.y + 2.3 * at.x);
    float furrow = smoothstep(0.08, 0.5, from_nearest(across, tillage.w) / tillage.w);
    float alley = 1.0 - smoothstep(0.2, 0.62, from_nearest(across - alleys.y, alleys.x) / alleys.z);
    float tilled = smoothstep(0.0, 1.0, min(tilled_to.y - abs(at.y), tilled_to.x - abs(at.x)) + 1.0);
    float rut = 1.0 - smoothstep(0.35, 0.6, from_wheeling(vec2(across, at.y)) / wheelings.w);
    return max((tillage.x * furrow + tillage.y * alley) * tilled, tillage.z * rut) * (1.0 + 0.12 * sin(2.7 * at.y + 5.1 * at.x));
#else
    return 0.0;
#endif
}

float terrain_height(vec2 at) {
#ifdef TERRAIN
    return dot(ground_slope, at) - sunk(at);
#else
    return 0.0;
#endif
}

// Metres by which the ridges stand over the source's ray to a point that is `below` the plane; negative in the light.
float ridges_over(vec2 at, float below, vec3 to_source, int steps) {
    vec2 to_top = to_source.xy * max(below, 0.0) / max(to_source.z - dot(ground_slope, to_source.xy), 0.05);
    to_top *= min(0.6 * tillage.w / (abs(to_top.x) + 1e-6), 1.0);
    float over = -1.0, rise = length(to_top) * to_source.z / (length(to_source.xy) + 1e-6) - dot(ground_slope, to_top);
    for (int i = 1; i <= steps; i++) {
        float share = float(i) / (float(steps) + 0.7);
        over = max(over, below - share * rise - sunk(at + share * to_top));
    }
    return over - 0.02 + min(below, 0.02);
}
