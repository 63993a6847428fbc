vec4 material(Surface s) {
    return vec4(s.normal, 0.0);
}
