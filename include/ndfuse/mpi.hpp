// Arrays that are split along axis 0 over the processes of an MPI program.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/mpi/distribute.hpp>
#include <ndfuse/mpi/elementwise.hpp>
#include <ndfuse/mpi/halo.hpp>
#include <ndfuse/mpi/npy.hpp>
#include <ndfuse/mpi/products.hpp>
#include <ndfuse/mpi/reductions.hpp>
#include <ndfuse/mpi/refusals.hpp>
#include <ndfuse/mpi/row_functions.hpp>
#include <ndfuse/mpi/selection.hpp>
#include <ndfuse/ndfuse.hpp>
#include <ndfuse/statistics.hpp>

#include <ndfuse/core/restore_macros.hpp>
