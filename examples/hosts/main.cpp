// The part of the CMake example that another compiler builds.
int main() {}
