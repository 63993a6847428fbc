vec4 material(Surface s) {
    return vec4(s.label / 255.0);
}
