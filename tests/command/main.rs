//! The `scratch` command, the library and the plugin's hosts, used as their manual describes.

mod bad_input;
mod compile;
mod explain;
mod guide;
mod held;
mod hosts;
mod install;
mod launcher;
mod llc;
mod mutation;
mod python;
mod sandbox;
mod target;
mod threads;
mod tune;
