// lit includes this in every source, so that tests can be written for the newest clang.
#if !__has_attribute(device_kernel)
#ifdef __AMDGPU__
#define device_kernel amdgpu_kernel
#else
#define device_kernel nvptx_kernel
#endif
#endif
