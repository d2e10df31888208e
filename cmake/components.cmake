# The opt-in headers that need one library. Each is a component, whose target is ndfuse::<component>.
set(ndfuse_components npz safetensors csv fmt dlpack mdspan nanobind pybind11)

# Each one's package, that package's target, and the oldest version that serves.
set(ndfuse_npz_needs libzip libzip::zip 1.10)
set(ndfuse_safetensors_needs nlohmann_json nlohmann_json::nlohmann_json 3.11)
set(ndfuse_csv_needs FastFloat FastFloat::fast_float 8.0)
set(ndfuse_fmt_needs fmt fmt::fmt 9.1)
set(ndfuse_mdspan_needs mdspan std::mdspan 0.6)
# DLPack 1.x is needed, and its package calls itself 0.6.
set(ndfuse_dlpack_needs dlpack dlpack::dlpack 0.6)
# These two libraries come with nanobind_add_module and pybind11_add_module, which know the
# extension's Python.
set(ndfuse_nanobind_needs ${ndfuse_dlpack_needs})
set(ndfuse_pybind11_needs ${ndfuse_dlpack_needs})

# The components whose library is never downloaded. Each has a file <component>.cmake, which defines
# ndfuse_add_<component>_target and, for when that finds nothing, ndfuse_<component>_advice.
set(ndfuse_system_components blas fft linalg mpi)
