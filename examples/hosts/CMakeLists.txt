cmake_minimum_required(VERSION 3.19)
project(histogram CXX)

find_program(SCRATCH scratch REQUIRED)
execute_process(COMMAND "${SCRATCH}" plugin-path
  OUTPUT_VARIABLE SCRATCH_PLUGIN OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(scratch INTERFACE)
target_compile_options(scratch INTERFACE "-fpass-plugin=${SCRATCH_PLUGIN}")

add_library(histogram OBJECT histogram.cu)
target_link_libraries(histogram PRIVATE scratch)

# In place of project(... HIP), which needs ROCm: compile the device side alone, to assembly.
set_source_files_properties(histogram.cu PROPERTIES LANGUAGE CXX)
target_compile_options(histogram PRIVATE -O3 -xhip --offload-arch=gfx942 --offload-device-only -nogpuinc -nogpulib -S)
