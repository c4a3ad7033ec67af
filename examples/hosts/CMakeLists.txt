cmake_minimum_required(VERSION 3.19)
project(histogram CXX CUDA)

find_program(SCRATCH scratch REQUIRED)
execute_process(COMMAND "${SCRATCH}" plugin-path "${CMAKE_CUDA_COMPILER}"
  OUTPUT_VARIABLE SCRATCH_PLUGIN OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(scratch INTERFACE)
target_compile_options(scratch INTERFACE "$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-fpass-plugin=${SCRATCH_PLUGIN}>")

add_executable(histogram main.cpp histogram.cu)
target_link_libraries(histogram PRIVATE scratch)
