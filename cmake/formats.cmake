# The file formats that need a library. Each is a component, whose target is ndfuse::<format>.
set(ndfuse_formats npz safetensors csv)

# Each one's package, that package's target, and the oldest version that serves.
set(ndfuse_npz_needs libzip libzip::zip 1.10)
set(ndfuse_safetensors_needs nlohmann_json nlohmann_json::nlohmann_json 3.11)
set(ndfuse_csv_needs FastFloat FastFloat::fast_float 8.0)
