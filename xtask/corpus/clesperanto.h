// The macros that clEsperanto generates for each image argument, here for float buffers of 512 x 512 x 64.
#define GET_IMAGE_WIDTH(image) 512
#define GET_IMAGE_HEIGHT(image) 512
#define GET_IMAGE_DEPTH(image) 64

#ifdef VOLUMES
#define ANY_POS int4
#define ANY_INSTANCE(a, b, c, d) (int4)(a, b, c, 0)
#define ANY_READ(a, b, c) read_buffer3df(512, 512, 64, a, b, c)
#define ANY_WRITE(a, b, c) write_buffer3df(512, 512, 64, a, b, c)
#else
#define ANY_POS int2
#define ANY_INSTANCE(a, b, c, d) (int2)(a, b)
#define ANY_READ(a, b, c) read_buffer2df(512, 512, 64, a, b, c)
#define ANY_WRITE(a, b, c) write_buffer2df(512, 512, 64, a, b, c)
#endif

#define CONVERT_src_PIXEL_TYPE clij_convert_float_sat
#define IMAGE_src_PIXEL_TYPE float
#define IMAGE_src_TYPE __global float *
#define POS_src_TYPE ANY_POS
#define POS_src_INSTANCE ANY_INSTANCE
#define READ_src_IMAGE ANY_READ
#define WRITE_src_IMAGE ANY_WRITE

#define CONVERT_dst_PIXEL_TYPE clij_convert_float_sat
#define IMAGE_dst_PIXEL_TYPE float
#define IMAGE_dst_TYPE __global float *
#define POS_dst_TYPE ANY_POS
#define POS_dst_INSTANCE ANY_INSTANCE
#define READ_dst_IMAGE ANY_READ
#define WRITE_dst_IMAGE ANY_WRITE

#define CONVERT_src_distancematrix_PIXEL_TYPE clij_convert_float_sat
#define IMAGE_src_distancematrix_PIXEL_TYPE float
#define IMAGE_src_distancematrix_TYPE __global float *
#define POS_src_distancematrix_TYPE ANY_POS
#define POS_src_distancematrix_INSTANCE ANY_INSTANCE
#define READ_src_distancematrix_IMAGE ANY_READ
#define WRITE_src_distancematrix_IMAGE ANY_WRITE

#define CONVERT_dst_indexlist_PIXEL_TYPE clij_convert_float_sat
#define IMAGE_dst_indexlist_PIXEL_TYPE float
#define IMAGE_dst_indexlist_TYPE __global float *
#define POS_dst_indexlist_TYPE ANY_POS
#define POS_dst_indexlist_INSTANCE ANY_INSTANCE
#define READ_dst_indexlist_IMAGE ANY_READ
#define WRITE_dst_indexlist_IMAGE ANY_WRITE

#define CONVERT_src_touch_matrix_PIXEL_TYPE clij_convert_float_sat
#define IMAGE_src_touch_matrix_PIXEL_TYPE float
#define IMAGE_src_touch_matrix_TYPE __global float *
#define POS_src_touch_matrix_TYPE ANY_POS
#define POS_src_touch_matrix_INSTANCE ANY_INSTANCE
#define READ_src_touch_matrix_IMAGE ANY_READ
#define WRITE_src_touch_matrix_IMAGE ANY_WRITE

#define CONVERT_src_values_PIXEL_TYPE clij_convert_float_sat
#define IMAGE_src_values_PIXEL_TYPE float
#define IMAGE_src_values_TYPE __global float *
#define POS_src_values_TYPE ANY_POS
#define POS_src_values_INSTANCE ANY_INSTANCE
#define READ_src_values_IMAGE ANY_READ
#define WRITE_src_values_IMAGE ANY_WRITE

#define CONVERT_dst_values_PIXEL_TYPE clij_convert_float_sat
#define IMAGE_dst_values_PIXEL_TYPE float
#define IMAGE_dst_values_TYPE __global float *
#define POS_dst_values_TYPE ANY_POS
#define POS_dst_values_INSTANCE ANY_INSTANCE
#define READ_dst_values_IMAGE ANY_READ
#define WRITE_dst_values_IMAGE ANY_WRITE
