// Where a point of an image lies in one of its smaller copies. See scene/textures/levels.py.
vec2 in_level(vec2 uv, float level) {
    float scale = exp2(-level);
    return (uv * scale + (level > 0.5 ? vec2(1.0, 1.0 - 2.0 * scale) : vec2(0.0))) * vec2(1.0 / 1.5, 1.0);
}
