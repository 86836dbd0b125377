//! On macOS the linker must be told that Python's symbols appear when the module is loaded.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
