cmake_minimum_required(VERSION 3.18)
project(commonest CUDA)
add_executable(commonest commonest.cu)
