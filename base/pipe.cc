#include "base/pipe.h"

#include <mutex>

namespace ridge {
namespace {

class PipeEnd;

// What is on its way to one end.
struct Inbox {
  explicit Inbox(Loop& reader_loop) : loop(reader_loop) {}

  Loop& loop;
  PipeEnd* reader = nullptr;  // Used on `loop` only.

  std::mutex mutex;
  Buffer bytes;
  bool ended = false;
};

class PipeEnd final : public Stream {
 public:
  PipeEnd(std::shared_ptr<Inbox> in, std::shared_ptr<Inbox> out)
      : in_(std::move(in)), out_(std::move(out)), deliver_(in_->loop, [this] { Deliver(); }) {}

  ~PipeEnd() override {
    if (handler_ != nullptr) in_->reader = nullptr;
    {
      const std::lock_guard lock(out_->mutex);
      out_->ended = true;
    }
    out_->loop.Post([out = out_] { Wake(*out); });
  }

  void Start(Handler& handler) override {
    handler_ = &handler;
    in_->reader = this;
    deliver_.Request();
  }

  void PauseReading(bool paused) override {
    if (std::exchange(paused_, paused) && !paused) deliver_.Request();
  }

  void Write(Buffer& bytes) override {
    {
      const std::lock_guard lock(out_->mutex);
      if (!out_->bytes.empty()) {
        out_->bytes.Append(bytes.view());
        return bytes.Clear(kKeptBytes);  // The reader has been woken for the earlier bytes.
      }
      out_->bytes.Swap(bytes);
    }
    if (&out_->loop == &in_->loop) return Wake(*out_);
    out_->loop.Post([out = out_] { Wake(*out); });
  }

  size_t backlog() const override {
    const std::lock_guard lock(out_->mutex);
    return out_->bytes.size();
  }

  bool in_process() const override { return true; }
  std::string peer_name() const override { return "local:0"; }

 private:
  static void Wake(Inbox& inbox) {
    if (inbox.reader != nullptr) inbox.reader->deliver_.Request();
  }

  void Deliver() {
    if (paused_ || told_end_) return;
    // The handler may destroy this end, so what is needed afterwards is held here.
    const std::shared_ptr<Inbox> in = in_;
    Buffer bytes = std::move(spare_);
    bool ended = false;
    {
      const std::lock_guard lock(in->mutex);
      bytes.Swap(in->bytes);
      ended = in->ended;
    }
    if (!bytes.empty()) handler_->OnData(bytes.view());
    if (in->reader == nullptr) return;
    bytes.Clear(kKeptBytes);
    spare_ = std::move(bytes);
    told_end_ = ended;
    if (ended) handler_->OnEnd();
  }

  const std::shared_ptr<Inbox> in_;
  const std::shared_ptr<Inbox> out_;
  Handler* handler_ = nullptr;
  Buffer spare_;
  bool paused_ = false;
  bool told_end_ = false;
  EndOfTurn deliver_;
};

}  // namespace

std::pair<std::unique_ptr<Stream>, std::unique_ptr<Stream>> MakePipe(Loop& first, Loop& second) {
  auto to_first = std::make_shared<Inbox>(first);
  auto to_second = std::make_shared<Inbox>(second);
  return {std::make_unique<PipeEnd>(to_first, to_second),
          std::make_unique<PipeEnd>(to_second, to_first)};
}

}  // namespace ridge
