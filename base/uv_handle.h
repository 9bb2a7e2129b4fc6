#pragma once

#include <uv.h>

namespace ridge {

// Owns a libuv handle, which the caller initialises at once. libuv needs the memory until the close
// completes, and may call back until then, with `data` null.
template <typename Handle>
class UvHandle {
 public:
  explicit UvHandle(void* owner) : handle_(new Handle()) { handle_->data = owner; }
  UvHandle(const UvHandle&) = delete;
  UvHandle& operator=(const UvHandle&) = delete;
  ~UvHandle() {
    handle_->data = nullptr;
    uv_close(as<uv_handle_t>(),
             [](uv_handle_t* closed) { delete reinterpret_cast<Handle*>(closed); });
  }

  Handle* get() const { return handle_; }
  template <typename Base>
  Base* as() const {
    return reinterpret_cast<Base*>(handle_);
  }

 private:
  Handle* handle_;
};

}  // namespace ridge
