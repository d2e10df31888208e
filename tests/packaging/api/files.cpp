// The record of DArray, the file formats and exchange with other libraries.
#include <complex>
#include <cstddef>
#include <string>
#include <vector>

#include <ndfuse/csv.hpp>
#include <ndfuse/dlpack.hpp>
#include <ndfuse/mdspan.hpp>
#include <ndfuse/npz.hpp>
#include <ndfuse/safetensors.hpp>

#include "packaging/api/record.hpp"

namespace record::files {

extern nd::DArray any;
extern nd::Archive archive;
extern std::vector<std::byte> bytes;

inline constexpr nd::DType dtypes[] = {
    nd::DType::bool_,   nd::DType::int8,      nd::DType::int16,     nd::DType::int32,
    nd::DType::int64,   nd::DType::uint8,     nd::DType::uint16,    nd::DType::uint32,
    nd::DType::uint64,  nd::DType::float16,   nd::DType::bfloat16,  nd::DType::float32,
    nd::DType::float64, nd::DType::complex64, nd::DType::complex128};
static_assert(nd::dtype_of<std::complex<double>> == dtypes[14] &&
              nd::itemsize(nd::DType::float32) == 4);

GIVES(nd::to_string(nd::DType::float32), std::string);
GIVES(any.dtype(), nd::DType);
GIVES(any.place(), nd::AnyPlace);
GIVES(any.is_writable(), bool);
GIVES(any.as<float>(), Array<float, any_rank>);
GIVES(any.astype<float>(), Array<float, any_rank>);
GIVES(any.get<double>({0, 1}), double);
GIVES(any.set({0, 1}, 2), void);
GIVES(any.fill(2), void);
GIVES(nd::DArray(x + 1), nd::DArray);
GIVES(nd::DArray({2, 3}, 1, nd::DType::float32), nd::DArray);
GIVES(any.astype(nd::DType::float64), nd::DArray);
GIVES(any.slice(0), nd::DArray);
GIVES(any.to(nd::Cpu{}), nd::DArray);
GIVES(any + any, nd::DArray);
GIVES(nd::add(any, 1), nd::DArray);
GIVES(nd::normalize(any), nd::DArray);
GIVES(nd::layer_norm(any, v, v), nd::DArray);
GIVES(nd::visit([](const auto& typed) { return typed.rank(); }, any), int);
GIVES(nd::visit_const([](const auto& typed) { return typed.rank(); }, any), int);

GIVES(nd::load_npy<float>("x.npy"), Array<float, any_rank>);
GIVES((nd::load_npy<float, nd::Dim<2>>(bytes)), Array<float, 2>);
GIVES(nd::mmap_npy<float>("x.npy"), Array<const float, any_rank>);
GIVES(nd::load_npy("x.npy"), nd::DArray);
GIVES(nd::mmap_npy("x.npy"), nd::DArray);
GIVES(archive.at("x"), nd::DArray);
GIVES(nd::load_npz("x.npz", nd::LoadNpzOptions{.max_decompressed_bytes = 1}), nd::Archive);
GIVES(nd::load_safetensors("x.safetensors"), nd::Archive);
GIVES(nd::mmap_safetensors("x.safetensors"), nd::Archive);
GIVES(archive.contains("x"), bool);
GIVES(archive.count("x"), std::size_t);
GIVES(archive.empty(), bool);
GIVES(archive["x"], nd::DArray);
GIVES(archive.begin(), nd::Archive::iterator);
GIVES(archive.end(), nd::Archive::const_iterator);
GIVES(archive.find("x"), nd::Archive::iterator);
GIVES(*archive.begin(), const nd::Archive::value_type);
GIVES(nd::load_npz(bytes), nd::Archive);
GIVES(nd::load_safetensors(bytes), nd::Archive);
GIVES(nd::save_npz(bytes, archive), void);
GIVES(archive.names(), const std::vector<std::string>&);
GIVES(archive.metadata(), const nd::Metadata&);
GIVES(nd::save_npy("x.npy", x + 1), void);
GIVES(nd::save_npy(bytes, any), void);
GIVES(nd::save_npz("x.npz", {{"x", x}}, nd::SaveNpzOptions{.compress = true}), void);
GIVES(nd::save_safetensors("x.safetensors", archive), void);
GIVES(nd::save_safetensors(bytes, {{"x", x}}, {{"format", "pt"}}), void);
GIVES(nd::save_csv("x.csv", x,
                   nd::SaveCsvOptions{.separator = ';', .decimal = ',', .names = {"a"}}),
      void);
GIVES(nd::load_csv("x.csv", nd::LoadCsvOptions{.separator = ';',
                                               .decimal = ',',
                                               .header = true,
                                               .skip_rows = 1,
                                               .columns = {0, "b"},
                                               .missing = 0,
                                               .missing_words = {"?"},
                                               .thousands = '.',
                                               .comment = '#',
                                               .max_rows = 9,
                                               .ragged = true}),
      Array<double, 2>);
GIVES(nd::load_csv_table<float>("x.csv"), nd::CsvTable<float>);

GIVES(nd::to_dlpack(x, nd::DlpackOptions{.stream = nullptr}), DLManagedTensorVersioned*);
GIVES(nd::to_dlpack_legacy(x), DLManagedTensor*);
GIVES(nd::from_dlpack(nd::to_dlpack(x)), nd::DArray);
GIVES(nd::from_dlpack(nd::to_dlpack_legacy(x)), nd::DArray);
GIVES(nd::to_mdspan(x), nd::Mdspan<float, 2>);
GIVES(nd::to_mdspan<2>(dynamic), nd::Mdspan<float, 2>);
GIVES(nd::from_mdspan(nd::to_mdspan(x)), Array<float, 2>);

}  // namespace record::files
