// Python runs on one core at a time. So each thread that makes cases ahead puts its questions about
// the operator to a process of its own, which was forked from the worker.
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <span>
#include <thread>

#include "fuzz/base/process.hpp"
#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

using Memory = std::span<char>;

std::vector<Descriptor> sockets;
std::atomic<std::size_t> claimed = 0;
std::thread::id main_thread;

/// Repeats a send or a receive until all is through. False once the other end is gone.
template <class Move>
bool move_all(Move move, int socket, Memory bytes) {
  while (!bytes.empty()) {
    const ssize_t moved = move(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    bytes = bytes.subspan(std::max<ssize_t>(moved, 0));
  }
  return true;
}

bool send_message(int socket, const std::string& text, const std::vector<Memory>& tensors) {
  const std::size_t size = text.size();
  std::string message(reinterpret_cast<const char*>(&size), sizeof size);
  message += text;
  for (const Memory tensor : tensors) message.append(tensor.data(), tensor.size());
  return move_all(send, socket, message);
}

std::optional<std::string> receive_text(int socket) {
  std::size_t size = 0;
  if (!move_all(recv, socket, {reinterpret_cast<char*>(&size), sizeof size})) return std::nullopt;
  std::string text(size, '\0');
  return move_all(recv, socket, text) ? std::optional(std::move(text)) : std::nullopt;
}

/// The memory that a question lends to the reference.
std::vector<Memory> tensors_in(const Json& question) {
  std::vector<Memory> tensors;
  for (std::size_t i = 0; question.contains("addresses") && i < question["addresses"].size(); ++i) {
    tensors.emplace_back(reinterpret_cast<char*>(question["addresses"][i].get<std::uintptr_t>()),
                         question["tensors"][i]["bytes"].get<std::size_t>());
  }
  return tensors;
}

[[noreturn]] void help(int socket) {
  while (const std::optional<std::string> text = receive_text(socket)) {
    Json question = Json::parse(*text);
    std::vector<std::vector<char>> copies;
    for (const Memory theirs : tensors_in(question)) {
      // An empty tensor is present, so its address must not be null.
      std::vector<char>& copy = copies.emplace_back(theirs.size() + 1);
      if (!move_all(recv, socket, {copy.data(), theirs.size()})) _exit(0);
      question["addresses"][copies.size() - 1] = reinterpret_cast<std::uintptr_t>(copy.data());
    }
    const std::string reply = ask_this_process(copies.empty() ? *text : dump(question));
    if (!send_message(socket, reply, tensors_in(question))) break;
  }
  _exit(0);
}

}  // namespace

void start_helpers(int count) {
  std::vector<Descriptor> theirs;
  for (int i = 0; i < count; ++i) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) break;
    sockets.emplace_back(ends[0]);
    theirs.emplace_back(ends[1]);
  }
  main_thread = std::this_thread::get_id();
  // Each helper forks the next, so that the worker waits for one fork alone.
  const auto is_child = [] { return ask("fork")["child"].get<bool>(); };
  if (theirs.empty() || !is_child()) return;
  sockets.clear();
  close(events_descriptor);
  while (theirs.size() > 1 && is_child()) theirs.pop_back();
  const Descriptor own = std::move(theirs.back());
  theirs.clear();
  help(own.get());
}

std::optional<std::string> ask_helper(const Json& question) {
  if (sockets.empty() || std::this_thread::get_id() == main_thread) return std::nullopt;
  thread_local const std::size_t place = claimed++;
  thread_local bool is_gone = place >= sockets.size();
  if (is_gone) return std::nullopt;
  const int socket = sockets[place].get();
  const std::vector<Memory> tensors = tensors_in(question);
  std::optional<std::string> reply;
  if (send_message(socket, dump(question), tensors)) reply = receive_text(socket);
  is_gone = !reply;
  for (const Memory tensor : tensors) {
    if (reply && !move_all(recv, socket, tensor)) throw machine_error("a helper was killed");
  }
  return reply;
}

}  // namespace wavefuzz::python
