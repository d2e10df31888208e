// The record of sharded arrays.
#include <ndfuse/mpi.hpp>

#include "packaging/api/record.hpp"

namespace record::shards {

using Rows = nd::mpi::Sharded<float, nd::Dim<2>>;
extern Rows s;
extern MPI_Comm ranks;

GIVES(nd::mpi::from_local(ranks, x), nd::mpi::Shards<Array<float, 2>>);
GIVES(nd::mpi::scatter(ranks, x, 0), Rows);
GIVES(nd::mpi::zeros<float>(ranks, {4, 3}), nd::mpi::Sharded<float>);
GIVES((nd::mpi::load_npy<float, nd::Dim<2>>(ranks, "x.npy")), Rows);
GIVES(nd::mpi::save_npy("x.npy", s), void);
GIVES(nd::mpi::gather(s), Array<float, 2>);
GIVES(nd::mpi::with_halo(s, 1, {.mode = nd::PadMode::wrap}), Array<float, 2>);
GIVES(nd::mpi::halo(s, 1), nd::mpi::HaloResult<Array<float, 2>>);
GIVES(nd::mpi::halo(s, 1).before, Array<float, 2>);
GIVES(nd::mpi::halo(s, 1).after, Array<float, 2>);
GIVES(nd::mpi::each_shard([](const Array<float, 2>& rows) { return rows; }, s), Rows);
GIVES(nd::mpi::check(s), void);
GIVES(nd::mpi::together(ranks, [] { return 1; }), int);
GIVES(s.local(), Array<float, 2>);
GIVES(s.shape(), nd::Dim<2>);
GIVES(s.offset(), index_t);
GIVES(s.communicator(), MPI_Comm);
GIVES(s.is_replicated(), bool);

}  // namespace record::shards
