// A distant plant is part of a square, with a picture of a plant like it.
in vec2 grid;
in vec4 ball;     // its middle, and half the square's side
in vec3 picture;  // its corner in the sheet, and its side in texels
in vec4 outline;  // the box around what is solid, from -1 to 1
in vec4 plant;    // number (0 for a speck), label, how much paler it is, and the height of its middle
uniform vec2 sheet_size;

// Of the outline's box, with a margin.
vec2 corner_of(float margin) {
    return clamp(mix(outline.xy - margin, outline.zw + margin, vec2(0.5 + 0.5 * grid.x, grid.y)), -1.0, 1.0);
}

vec2 in_sheet(vec2 corner) {
    return picture.xy + picture.z / sheet_size * (0.5 + 0.5 * corner);
}

// The copy of the sheet that suits a square of so many pixels.
float level_for(float pixels) {
    return clamp(floor(log2(picture.z / pixels) + 0.15), 0.0, log2(picture.z) - 2.0);
}

// With the top of the picture furthest along `ahead`, or highest. `offset` is in metres.
vec3 facing(vec3 direction, vec2 ahead, vec2 offset) {
    vec3 right = vec3(ahead.y, -ahead.x, 0.0);
    return ball.xyz + offset.x * right - offset.y * cross(direction, right);
}
