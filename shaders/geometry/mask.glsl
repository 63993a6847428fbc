uniform sampler2D atlas_mask;

// Never mipmapped: the label is the sample at the pixel's centre, and thin stalks must not melt away.
void cut_out(vec2 uv) {
    if (textureLod(atlas_mask, uv, 0.0).r < 0.5) discard;
}
