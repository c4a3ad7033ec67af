// The list of files that Mandelbulber's host code puts before an engine. Each unit adds its scene's switches.
#define USE_OPENCL
#define OPENCL_KERNEL_CODE
#define MAT_ARRAY_SIZE 3
#define NUMBER_OF_TEXTURES 4

#ifdef __NVPTX__ // libclc lacks it there.
#define get_global_offset(dimension) 0
#endif

// Each file needs those before it.
// clang-format off
#include <cl_kernel_include_headers.h>
#include <object_type_cl.h>
#include <object_data_cl.h>
#include <primitives_cl.h>
#include <shader_input_data_cl.h>
#include <render_data_cl.h>
#include <mesh_export_data_cl.h>
#include <mandelbox.cl>
#include <mandelbulb.cl>
#include <menger_sponge.cl>
#include <engines/basic_foldings.cl>
#include <engines/fractal_coloring.cl>
#include <engines/orbit_trap_shape.cl>
#include <engines/compute_fractal.cl>
#include <engines/texture_mapping.cl>
#include <engines/shader_texture_pixel_address.cl>
#include <engines/bicubic_interpolation.cl>
#include <engines/displacement_map.cl>
#include <engines/primitives.cl>
#include <engines/calculate_distance.cl>
#include <engines/projection_3d.cl>
#include <engines/stereo.cl>
#ifndef MESH_EXPORT
#include <engines/normal_vector.cl>
#endif
#if defined(LIMITED_ENGINE) || defined(FULL_ENGINE)
#include <engines/shader_iter_opacity.cl>
#include <engines/shader_hsv2rgb.cl>
#include <engines/shader_background.cl>
#include <engines/shader_surface_color.cl>
#include <engines/shader_main_shading.cl>
#include <engines/shader_main_shadow.cl>
#include <engines/shader_specular_highlight.cl>
#include <engines/shader_specular_highlight_combined.cl>
#include <engines/shader_fast_ambient_occlusion.cl>
#include <engines/shader_ambient_occlusion.cl>
#include <engines/shader_aux_shadow.cl>
#include <engines/shader_light_shading.cl>
#include <engines/shader_aux_lights_shader.cl>
#include <engines/shader_fake_lights.cl>
#include <engines/shader_iridescence.cl>
#include <engines/shader_texture.cl>
#include <engines/shader_normal_map_texture.cl>
#include <engines/shader_roughness_texture.cl>
#include <engines/shader_object.cl>
#endif
#ifdef FULL_ENGINE
#include <engines/shader_volumetric.cl>
#include <engines/shader_global_illumination.cl>
#include <engines/ray_recursion.cl>
#include <engines/monte_carlo_dof.cl>
#endif
// clang-format on
