//! The `scratch` command, the library and the plugin's hosts, used as their manual describes.

mod bad_input;
mod compile;
mod explain;
mod hosts;
mod install;
mod mutation;
mod sandbox;
mod target;
mod threads;
mod tune;
