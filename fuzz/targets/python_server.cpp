#include "fuzz/targets/python_server.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <mutex>

#include "fuzz/targets/home.hpp"

namespace wavefuzz {
namespace {

constexpr const char* server_script =
    "import sys; sys.path[0] = sys.argv[1]; from wavefuzz._worker.server import main; main()";

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw machine_error("no socket: {}", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Those that libraries read when they are imported. Recent builds of PyTorch for ROCm read the
/// visible GPUs then, so each AMD GPU has a server of its own.
Json variables_at_import(const Json& setup) {
  Json variables = setup["variant"];
  const Json& environment = setup["environment"];
  if (fs::path(setup["library"].get<std::string>()).parent_path().filename() != "amd")
    return variables;
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (environment.contains(name)) variables[name] = environment[name];
  }
  return variables;
}

}  // namespace

class ForkedWorker::Server {
 public:
  explicit Server(const Json& variables) {
    Command command{{python_interpreter(), "-u", "-c", server_script, python_package()}};
    command.environment["HSA_DISABLE_COREDUMP_ON_EXCEPTION"] = "1";
    for (const auto& [name, value] : variables.items()) {
      command.environment[name] = std::nullopt;
      if (!value.is_null()) command.environment[name] = value.get<std::string>();
    }
    auto [ours, theirs] = socket_pair();
    socket_ = std::move(ours);
    process_.emplace(command, std::vector{theirs.get(), 2, 2}, SIGKILL);
  }

  /// Once it has ended, the worker's socket says so.
  void request(std::string text, const std::vector<int>& descriptors) const {
    const std::size_t bytes = descriptors.size() * sizeof(int);
    std::vector<cmsghdr> control(CMSG_SPACE(bytes) / sizeof(cmsghdr) + 1);
    control.front() = {CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(control.data()), descriptors.data(), bytes);
    iovec contents{text.data(), text.size()};
    const msghdr message{nullptr, 0, &contents, 1, control.data(), CMSG_SPACE(bytes), 0};
    while (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
  }

  /// As from waitpid, once it has ended.
  std::optional<int> status() {
    const std::scoped_lock lock(mutex_);
    return process_->status();
  }

 private:
  std::mutex mutex_;
  Descriptor socket_;
  std::optional<Process> process_;
};

fs::path python_package() { return source_folder().parent_path() / "python"; }

std::string python_interpreter() {
  const char* chosen = std::getenv("WAVEFUZZ_PYTHON");
  return chosen != nullptr && *chosen != 0 ? chosen : "python3";
}

std::shared_ptr<ForkedWorker::Server> ForkedWorker::server_for(const Json& variables) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<Server>> servers;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Server>& server = servers[dump(variables)];
  if (!server || server->status()) server = std::make_shared<Server>(variables);
  return server;
}

void ForkedWorker::start_server() { server_for(Json::object()); }

ForkedWorker::ForkedWorker(const Json& setup, const std::vector<int>& descriptors)
    : server_(server_for(variables_at_import(setup))) {
  auto [ours, theirs] = socket_pair();
  socket_ = std::move(ours);
  std::vector<int> sent = descriptors;
  sent.push_back(theirs.get());
  server_->request(dump(setup), sent);
}

/// Waits a moment for its end, so that the next worker finds the GPU's memory free.
ForkedWorker::~ForkedWorker() {
  shutdown(socket_.get(), SHUT_WR);
  pollfd ended{socket_.get(), POLLIN, 0};
  poll(&ended, 1, status_ ? 0 : 2000);
}

std::optional<int> ForkedWorker::status() {
  if (status_) return status_;
  int status = 0;
  const ssize_t received = recv(socket_.get(), &status, sizeof status, MSG_DONTWAIT);
  if (received == sizeof status) status_ = status;
  if (received == 0) status_ = server_->status();  // Its workers end with it.
  if (received == 0 && status_ && WIFEXITED(*status_)) {
    throw machine_error(
        "{} cannot run wavefuzz's workers; set WAVEFUZZ_PYTHON to Python 3.10 or later",
        python_interpreter());
  }
  return status_;
}

}  // namespace wavefuzz
