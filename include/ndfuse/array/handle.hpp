// What an array holds: where its elements are, how they lie, and what keeps them alive.
//
// At a static rank these are members, which the compiler can keep in registers. At a run-time rank
// they would take 224 bytes, so the handle is one pointer to a description of its own. Rebinding
// changes that description in place, so that a reference from shape() stays valid.
#pragma once

#include <new>
#include <utility>

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail {

// One that is default-constructed or moved from has no elements, and extents and strides of 0.
template <class D>
class Handle {
 public:
  Handle() = default;

  Handle(const void* data, Owner owner, const D& shape, const D& strides)
      : data_(data), shape_(shape), strides_(strides), owner_(std::move(owner)) {}

  // lay_out(shape, strides) sets those in place, and returns the address of the first element.
  template <class LayOut>
  Handle(Owner owner, const LayOut& lay_out) : owner_(std::move(owner)) {
    data_ = lay_out(shape_, strides_);
  }

  Handle(const Handle&) = default;

  Handle(Handle&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        shape_(std::exchange(other.shape_, {})),
        strides_(std::exchange(other.strides_, {})),
        owner_(std::move(other.owner_)) {}

  Handle& operator=(const Handle&) = default;

  Handle& operator=(Handle&& source) noexcept {
    Handle other(std::move(source));
    data_ = other.data_;
    std::swap(owner_, other.owner_);
    shape_ = other.shape_;
    strides_ = other.strides_;
    return *this;
  }

  ~Handle() = default;

  // A new row-major array on the host.
  static Handle allocate(index_t bytes, const D& shape) {
    Buffer buffer = allocate_host(bytes);
    return {buffer.data, std::move(buffer.owner), shape, contiguous_strides(shape)};
  }

  [[nodiscard]] const void* data() const { return data_; }
  [[nodiscard]] const Owner& owner() const { return owner_; }
  [[nodiscard]] const D& shape() const { return shape_; }
  [[nodiscard]] const D& strides() const { return strides_; }

  void describe(Region& region, index_t item_size) const {
    region.describe(data_, item_size, shape_, strides_.data(), facts_of(shape_, strides_.data()));
  }

 private:
  const void* data_ = nullptr;
  D shape_;
  D strides_;
  // Beside `data_`, both would be copied from a new Buffer in one load, which would stall.
  Owner owner_;
};

struct ViewDescription : Counted {
  // Describes a handle that is not bound: it has no elements, and shape (0).
  constexpr ViewDescription()
      : Counted(nullptr), data(nullptr), shape(0), strides(0), facts{0, 0} {}

  ViewDescription(Destroy function, const void* elements, Owner&& elements_owner)
      : Counted(function), data(elements), owner(std::move(elements_owner)) {}

  // Axis by axis, since copying a whole DDim that has just been written stalls the processor.
  void set_layout(const DDim& new_shape, const DDim& new_strides) {
    set_rank(shape, new_shape.rank());
    set_rank(strides, new_shape.rank());
    LayoutFacts found;
    for (int axis = new_shape.rank() - 1; axis >= 0; --axis) {
      NDFUSE_KEEP_BRANCH;
      shape[axis] = new_shape[axis];
      strides[axis] = new_strides[axis];
      found.add_outer_axis(new_shape[axis], new_strides[axis]);
    }
    facts = found;
  }

  // The shape must have at least one element.
  void set_row_major_layout(const DDim& new_shape) {
    set_rank(shape, new_shape.rank());
    set_rank(strides, new_shape.rank());
    index_t count = 1;
    for (int axis = new_shape.rank() - 1; axis >= 0; --axis) {
      NDFUSE_KEEP_BRANCH;  // A call of memmove would take longer than these few steps.
      shape[axis] = new_shape[axis];
      strides[axis] = count;
      count *= new_shape[axis];
    }
    facts = {count, 1, 0, count - 1};
  }

  const void* data;
  Owner owner;
  DDim shape;
  DDim strides;
  LayoutFacts facts;
};

static_assert(sizeof(ViewDescription) <= SmallBlocks::bytes);

inline Ref<ViewDescription> new_description(const void* data, Owner&& owner,
                                            ThreadState& thread = this_thread_state()) {
  const auto free = [](Counted* counted) noexcept {
    static_cast<ViewDescription*>(counted)->~ViewDescription();
    this_thread_state().small_blocks.give(counted);
  };
  return Ref(::new (thread.small_blocks.take()) ViewDescription(free, data, std::move(owner)));
}

NDFUSE_COMPACT inline Ref<ViewDescription> describe_view(const void* data, Owner&& owner,
                                                         const DDim& shape, const DDim& strides) {
  Ref view = new_description(data, std::move(owner));
  view->set_layout(shape, strides);
  return view;
}

template <>
class Handle<DDim> {
 public:
  Handle() = default;

  Handle(const void* data, Owner owner, const DDim& shape, const DDim& strides)
      : description_(describe_view(data, std::move(owner), shape, strides)) {}

  template <class LayOut>
  Handle(Owner owner, const LayOut& lay_out)
      : description_(new_description(nullptr, std::move(owner))) {
    ViewDescription& view = *description_;
    view.data = lay_out(view.shape, view.strides);
    view.facts = facts_of(view.shape, view.strides.data());
  }

  Handle(const Handle& other) : description_(other.copy_description()) {}
  Handle(Handle&&) noexcept = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies first.
  Handle& operator=(const Handle& other) { return *this = Handle(other); }

  NDFUSE_COMPACT Handle& operator=(Handle&& other) noexcept {
    if (!description_) {
      description_ = std::move(other.description_);
    } else if (this != &other) {
      // The old elements are released last, since their owner may own the other handle.
      const Owner old_elements = std::move(description_->owner);
      description_->data = other.data();
      description_->set_layout(other.shape(), other.strides());
      if (other.description_) {
        description_->owner = std::move(other.description_->owner);
        other.description_->data = nullptr;
        other.description_->set_layout(unbound.description.shape, unbound.description.strides);
      }
    }
    return *this;
  }

  ~Handle() = default;

  NDFUSE_COMPACT static Handle allocate(index_t bytes, const DDim& shape) {
    ThreadState& thread = this_thread_state();
    Buffer buffer = allocate_host(bytes, thread);
    Handle handle;
    handle.description_ = new_description(buffer.data, std::move(buffer.owner), thread);
    handle.description_->set_row_major_layout(shape);
    return handle;
  }

  [[nodiscard]] const void* data() const { return description().data; }
  [[nodiscard]] const Owner& owner() const { return description().owner; }
  [[nodiscard]] const DDim& shape() const { return description().shape; }
  [[nodiscard]] const DDim& strides() const { return description().strides; }

  void describe(Region& region, index_t item_size) const {
    const ViewDescription& view = description();
    region.describe(view.data, item_size, view.shape, view.strides.data(), view.facts);
  }

 private:
  // The description that all unbound handles share. It is never destroyed, so that arrays with
  // static storage can use it until the program ends.
  union Unbound {
    constexpr Unbound() noexcept : description() {}
    Unbound(const Unbound&) = delete;
    Unbound& operator=(const Unbound&) = delete;
    ~Unbound() {}  // NOLINT(modernize-use-equals-default): that would be deleted.

    ViewDescription description;
  };

  static const Unbound unbound;

  [[nodiscard]] const ViewDescription& description() const {
    return description_ ? *description_ : unbound.description;
  }

  [[nodiscard]] NDFUSE_COMPACT Ref<ViewDescription> copy_description() const {
    return description_ ? describe_view(data(), Owner(owner()), shape(), strides())
                        : Ref<ViewDescription>();
  }

  Ref<ViewDescription> description_;
};

inline constinit const Handle<DDim>::Unbound Handle<DDim>::unbound;

// The same elements, with the other kind of rank or the same. Throws ShapeError if it is not To's.
template <class To, class From>
Handle<To> with_dim_type(Handle<From>&& handle) {
  if constexpr (std::same_as<To, From>) {
    return std::move(handle);
  } else if (From::static_rank == 0 && handle.data() == nullptr) {
    return {};
  } else {
    const bool is_temporary_copy = handle.owner().is_temporary_copy();
    const To shape = handle.shape();
    Handle<To> converted(handle.data(), handle.owner(), shape, handle.strides());
    converted.owner().set_temporary_copy(is_temporary_copy);
    return converted;
  }
}

}  // namespace ndfuse::detail
