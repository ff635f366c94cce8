#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace wavefuzz {

/// Does work on other cores, and hands the results back in the order that it was asked for, so
/// that they do not depend on how many cores there are.
template <class Result>
class Lookahead {
 public:
  explicit Lookahead(int threads) {
    for (int i = 0; i < threads; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  std::size_t size() const { return results_.size(); }

  void submit(std::packaged_task<Result()> task) {
    results_.push_back(task.get_future());
    std::unique_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    // A wake-up is a system call, so it waits for a backlog, which keeps a thread busy for long.
    const bool wakes = tasks_.size() % backlog == 0;
    lock.unlock();
    if (wakes) wake_.notify_one();
  }

  Result take() {
    std::future<Result> oldest = std::move(results_.front());
    results_.pop_front();
    if (oldest.wait_for(std::chrono::seconds(0)) != std::future_status::ready) wake_.notify_all();
    return oldest.get();
  }

 private:
  static constexpr std::size_t backlog = 16;

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
      std::packaged_task<Result()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::deque<std::future<Result>> results_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::packaged_task<Result()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace wavefuzz
