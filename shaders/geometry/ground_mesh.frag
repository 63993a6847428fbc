in vec4 point;
layout(location = 0) out vec4 ground;

void main() {
    ground = point;
}
