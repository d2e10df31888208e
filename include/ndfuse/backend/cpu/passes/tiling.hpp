// Cuts a loop nest into tiles that stay in the L1 cache.
#pragma once

#include <bit>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/plan/loop_plan.hpp>
#include <ndfuse/plan/pass.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A box in the loop nest. Kernels see it as rows by columns.
struct Tile {
  index_t start[max_rank];
  index_t length[max_rank];
  index_t rows;
  index_t columns;
};

// A run of loops that is flattened into one side of a tile.
struct LoopRange {
  int begin = 0;
  int end = 0;
};

// How large the tiles of a pass may be.
struct TileBudget {
  index_t elements;
  // The columns of a reduction that is stored along the rows. They set how it rounds, so they must
  // not depend on the other rows.
  index_t chunk = 0;
  bool read_in_bands = false;  // See RowBands.
};

class Tiling {
 public:
  enum class Direction : std::uint8_t {
    none,          // Nothing is reduced.
    along_rows,    // The columns of the tile are the reduced axes.
    down_columns,  // Its rows are: each lane has a reduction of its own.
  };

  // Below this, joining the lanes of each row costs more than transposing.
  static constexpr index_t short_row = 16;
  static constexpr index_t least_side = 64;

  // Chooses the loops of each side. `lanes` is the fewest columns that a kernel can take.
  // `one_state` says that every target is a reduction with one state.
  NDFUSE_COMPACT Tiling(LoopPlan& plan, const Pass& pass, index_t lanes, bool one_state)
      : plan_(plan), whole_(pass.first_fused() >= 0), lanes_(lanes) {
    plan_.merge();
    if (one_state && !whole_ && has_long_narrow_columns()) {
      packed_ = true;
      direction_ = Direction::down_columns;
      columns_ = {0, 1};
      rows_ = {1, 2};
    } else if (whole_ || pass.reduces()) {
      arrange_reduction();
    } else {
      arrange_map();
    }
  }

  // Sets the size of the tiles. False if whole rows are needed and would not stay in the L2 cache.
  NDFUSE_COMPACT bool cut(const TileBudget& budget) {
    if (whole_ && whole_rows_size() > most_fused) {
      return false;
    }
    for (int loop = 0; loop < plan_.rank(); ++loop) {
      sides_[loop] = {1, plan_.extent(loop)};
    }
    if (direction_ == Direction::along_rows) {
      cut_along_rows(budget);
    } else if (packed_) {
      cut_packed(budget.elements);
    } else if (budget.read_in_bands && size(columns_) > 2 * lanes_) {
      cut_for_bands();
    } else {
      cut_across(budget.elements);
    }
    count_pieces();
    return true;
  }

  // Makes the tiles smaller, so that each has about this many positions along the loops that are
  // not reduced. The chunks stay as they are, and so does the rounding of every result.
  NDFUSE_COMPACT void narrow(index_t positions) {
    if (direction_ != Direction::along_rows && positions < widest_) {
      widest_ = cut_side(columns_, round_up(larger<index_t>(positions, 1), lanes_), lanes_);
    }
    const index_t rows = direction_ == Direction::none ? positions / widest_ : positions;
    if (direction_ != Direction::down_columns && rows < tallest_) {
      tallest_ = cut_side(rows_, larger<index_t>(rows, 1), 1);
    }
    count_pieces();
  }

  // Whether some operand is contiguous down the rows of a tile.
  [[nodiscard]] bool transposes() const {
    bool found = false;
    for (int operand = 0; rows_.begin < rows_.end && operand < plan_.operands(); ++operand) {
      found = found || (rows_.begin > 0 && plan_.transposed_loop(operand) == rows_.begin);
    }
    return found;
  }

  // Whether the rows of a tile are shorter than a batch, and are held with no gaps between them.
  // Maps then see the tile as one long row.
  [[nodiscard]] bool is_packed() const { return packed_; }

  [[nodiscard]] Direction direction() const { return direction_; }
  [[nodiscard]] LoopRange columns() const { return columns_; }
  [[nodiscard]] LoopRange rows() const { return rows_; }
  [[nodiscard]] index_t row_length() const { return size(columns_); }  // Before it is cut.
  [[nodiscard]] index_t widest() const { return widest_; }
  [[nodiscard]] index_t tallest() const { return tallest_; }

  // Tiles count the positions along the loops that are kept, and chunks those along the reduced.
  [[nodiscard]] index_t tiles() const { return tiles_; }
  [[nodiscard]] index_t chunks() const { return chunks_; }

  // A loop is cut into pieces of `step` positions. The last piece may be shorter or longer.
  struct Side {
    index_t step;
    index_t pieces;
  };

  [[nodiscard]] Side side(int loop) const { return sides_[loop]; }

  void locate(index_t tile_number, index_t chunk_number, Tile& tile) const {
    tile.rows = 1;
    tile.columns = 1;
    for (int loop = 0; loop < plan_.rank(); ++loop) {
      const Side side = sides_[loop];
      index_t& number = plan_.is_reduced(loop) ? chunk_number : tile_number;
      const index_t rest = number < side.pieces ? 0 : number / side.pieces;
      const index_t piece = number - rest * side.pieces;
      number = rest;
      tile.start[loop] = piece * side.step;
      tile.length[loop] =
          piece + 1 < side.pieces ? side.step : plan_.extent(loop) - tile.start[loop];
      (loop < columns_.end ? tile.columns : tile.rows) *= tile.length[loop];
    }
  }

  // Moves the tile on to the next number, if that only takes it down the rows at the same size.
  bool slide(Tile& tile) const {
    if (sliding_ && tile.start[rows_.begin] + 2 * tile.rows <= plan_.extent(rows_.begin) &&
        tile.rows == tallest_) {
      tile.start[rows_.begin] += tile.rows;
      return true;
    }
    return false;
  }

 private:
  // A smaller tile of short rows costs more to set up than to compute, so it takes in more loops
  // even if its arrays must then be staged.
  static constexpr index_t least_tile = 256;
  static constexpr index_t cache_ways = 8;
  static constexpr index_t most_fused = index_t{1} << 17;

  void count_pieces() {
    tiles_ = 1;
    chunks_ = 1;
    for (int loop = 0; loop < plan_.rank(); ++loop) {
      (plan_.is_reduced(loop) ? chunks_ : tiles_) *= sides_[loop].pieces;
    }
    sliding_ = rows_.end == rows_.begin + 1 && widest_ == size(columns_) &&
               direction_ != Direction::down_columns;
  }

  [[nodiscard]] index_t size(LoopRange side) const { return plan_.size(side.begin, side.end); }

  // Chooses the loops of one side. That is the first available loop if it has `enough` positions,
  // and otherwise as many loops as make a side four times that long.
  [[nodiscard]] LoopRange take(LoopRange available, index_t enough) const {
    LoopRange taken{available.begin, smaller(available.begin + 1, available.end)};
    const index_t wanted = size(taken) < enough ? 4 * enough : 0;
    while (taken.end < available.end && size(taken) < wanted) {
      ++taken.end;
    }
    return taken;
  }

  [[nodiscard]] bool has_long_narrow_columns() const {
    return plan_.rank() > 1 && !plan_.is_reduced(0) && plan_.is_reduced(1) &&
           plan_.extent(0) < lanes_ && plan_.size(0, 2) >= least_tile;
  }

  void arrange_map() {
    columns_ = take({0, plan_.rank()}, lanes_);
    for (int operand = 0; operand < plan_.operands(); ++operand) {
      if (const int loop = plan_.transposed_loop(operand); loop >= columns_.end && loop > 0) {
        plan_.move(loop, columns_.end);
      }
    }
    rows_ = take({columns_.end, plan_.rank()}, 1);
  }

  // The SIMD lanes take neighbouring elements in memory, unless that would leave most of them idle.
  // If the reduced axes are the contiguous ones, the choice depends only on their length, so that a
  // row gives the same bits whether it is reduced alone or with others.
  void arrange_reduction() {
    index_t reduced = 1;
    index_t kept = 1;
    for (int loop = 0; loop < plan_.rank(); ++loop) {
      (plan_.is_reduced(loop) ? reduced : kept) *= plan_.extent(loop);
    }
    const bool along = plan_.rank() > 0 && plan_.is_reduced(0) ? reduced >= short_row
                                                               : kept < lanes_ && kept < reduced;
    direction_ = along ? Direction::along_rows : Direction::down_columns;
    plan_.gather_inside(along);
    plan_.merge();
    int split = 0;
    while (split < plan_.rank() && plan_.is_reduced(split) == along) {
      ++split;
    }
    const LoopRange inner{0, split};
    const LoopRange outer{split, plan_.rank()};
    const index_t least_across =
        reduced < short_row ? larger(lanes_, least_tile / reduced) : lanes_;
    columns_ = whole_ && along ? inner : take(inner, along ? least_side : least_across);
    // Merging the chunks of so few elements would take longer than staging them all.
    const bool is_tiny = reduced < short_row && reduced * kept <= 16 * least_tile;
    rows_ = (whole_ || is_tiny) && !along ? outer : take(outer, along ? 1 : 4);
  }

  // The least tile that holds all that is reduced.
  [[nodiscard]] index_t whole_rows_size() const {
    return direction_ == Direction::along_rows ? size(columns_)
                                               : size(rows_) * smaller(size(columns_), least_side);
  }

  static index_t columns_for(index_t elements, index_t rows) {
    return larger(elements / rows / least_side, index_t{1}) * least_side;
  }

  // A fused pass takes fewer rows, because it holds a batch for each statistic of each row.
  void cut_along_rows(const TileBudget& budget) {
    const index_t least_rows = whole_ ? 1 : smaller(size(rows_), wanted_rows());
    widest_ = cut_side(columns_, whole_ ? size(columns_) : columns_for(budget.chunk, least_rows),
                       least_side);
    const index_t rows = smaller(budget.elements / widest_, whole_ ? least_side : 4 * least_side);
    tallest_ = cut_side(rows_, larger(rows, least_rows), 1);
  }

  // The kernel takes rows in groups of a power of two.
  void cut_packed(index_t elements) {
    widest_ = cut_side(columns_, lanes_, 1);
    const index_t least_rows = divide_up(2 * lanes_, widest_);
    const auto rows = std::bit_floor(to_size(larger(elements / widest_, 2 * least_rows)));
    tallest_ = cut_side(rows_, static_cast<index_t>(rows), least_rows);
  }

  // A reduction in bands reads its input once, so only its row of states has to stay in the cache.
  void cut_for_bands() {
    constexpr index_t most_columns = 4096;
    widest_ = cut_side(columns_, most_columns, lanes_);
    const index_t bands = divide_up(8 * most_columns, widest_);
    tallest_ = cut_side(rows_, smaller(bands * RowBands::rows, RowBands::most_rows), 1);
  }

  // A fused pass down the columns holds all the rows. If they are transposed in and out, the tile
  // is narrow, so that the next one is prefetched in short bursts. If they are read where they lie,
  // it may spill into the L2 cache, so that each row is a run that the processor prefetches.
  [[nodiscard]] index_t columns_across(index_t elements, index_t rows) const {
    const index_t columns = columns_for(elements, rows);
    if (!whole_) {
      return columns;
    }
    return transposes()
               ? smaller(columns, 5 * least_side)
               : larger(columns, smaller(columns_for(16 * elements, rows), 4 * least_side));
  }

  // For a map, or a reduction down the columns.
  void cut_across(index_t elements) {
    const index_t least_rows = whole_ ? size(rows_) : smaller(size(rows_), wanted_rows());
    widest_ = cut_side(columns_, columns_across(elements, least_rows), lanes_);
    const index_t most_down = rows_share_cache_sets() ? cache_ways : elements;
    const index_t most_rows = direction_ == Direction::down_columns ? most_down : least_side;
    tallest_ = cut_side(rows_, larger(smaller(elements / widest_, most_rows), least_rows), 1);
  }

  // A transposed operand is read a few cache lines at a time, and a reduction down the columns
  // should take in several rows for each state that it stores.
  [[nodiscard]] index_t wanted_rows() const {
    if (transposes()) {
      return least_side;
    }
    if (direction_ != Direction::down_columns) {
      return 1;
    }
    return rows_share_cache_sets() ? cache_ways : 16;
  }

  // Rows that are a multiple of a large power of two apart compete for the ways of the L1 cache.
  [[nodiscard]] bool rows_share_cache_sets() const {
    const index_t stride = rows_.begin < rows_.end ? plan_.stride(0, rows_.begin) : 0;
    return stride != 0 && stride % 512 == 0;
  }

  // Cuts the outermost loop of a side into pieces of about `budget` positions. A last piece with
  // fewer than `least` joins the one before it. Returns the size of the longest piece.
  NDFUSE_COMPACT index_t cut_side(LoopRange side, index_t budget, index_t least) {
    if (side.begin == side.end) {
      return 1;
    }
    const int outer = side.end - 1;
    for (int loop = side.begin; loop < outer; ++loop) {
      sides_[loop] = {plan_.extent(loop), 1};
    }
    const index_t inner = plan_.size(side.begin, outer);
    const index_t extent = plan_.extent(outer);
    if (inner * extent <= budget) {  // This saves a small pass three divisions.
      sides_[outer] = {extent, 1};
      return inner * extent;
    }
    const index_t step = smaller(divide_up(budget, inner), extent);
    const index_t rest = extent % step;
    const bool joined = rest * inner < least;
    sides_[outer] = {step, extent / step + index_t{!joined}};
    return inner * (joined ? step + rest : step);
  }

  LoopPlan& plan_;
  bool whole_;  // A reduction is fused, so a tile must hold all that is reduced.
  bool packed_ = false;
  bool sliding_ = false;
  index_t lanes_;
  Direction direction_ = Direction::none;
  LoopRange columns_;
  LoopRange rows_;
  Side sides_[max_rank];
  index_t widest_ = 1;
  index_t tallest_ = 1;
  index_t tiles_ = 1;
  index_t chunks_ = 1;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
