//! Runs GPU kernels on the host.
