// Adds to the share that is blocked, at no height: distant plants shade only the ground.
uniform sampler2D sheet_cover;
in vec2 uv;
flat in float weight;
layout(location = 0, index = 0) out vec4 blockers;
layout(location = 0, index = 1) out vec4 kept;

void main() {
    blockers = vec4(weight * textureLod(sheet_cover, uv, 0.0).r, 0.0, 0.0, 0.0);
    kept = 1.0 - blockers;
}
