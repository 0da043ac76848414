#include "cases/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <tuple>
#include <utility>

#include "cases/reject.hpp"

namespace batchmm::cases {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kReadWriteForAll = 0666;
constexpr mode_t kPermissionBits = 0777;

void require(bool succeeded) {
  if (!succeeded) reject("cannot write it: {}", std::strerror(errno));
}

void write_all(int descriptor, OutputFile::Parts parts) {
  for (std::span<const std::byte> part : parts) {
    while (!part.empty()) {
      const ssize_t written = ::write(descriptor, part.data(), part.size());
      require(written >= 0);
      part = part.subspan(written);
    }
  }
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) { require(number >= 0); }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int number() const { return number_; }
  void close_checked() {
    // Some file systems report a full disk only now.
    require(close(std::exchange(number_, -1)) == 0);
  }

 private:
  int number_;
};

/// Removes a file at the end of the scope, or when a signal ends the process before that.
class Removal {
 public:
  explicit Removal(const char* path) {
    pending = path;
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
      if (std::signal(number, remove_and_stop) == SIG_IGN) std::signal(number, SIG_IGN);
    }
  }
  ~Removal() { remove(); }
  Removal(const Removal&) = delete;
  Removal& operator=(const Removal&) = delete;

 private:
  static void remove() {
    if (const char* path = pending.exchange(nullptr)) unlink(path);
  }
  static void remove_and_stop(int number) {
    remove();
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  static inline std::atomic<const char*> pending = nullptr;
};

/// Unlike fs::canonical(), this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  for (std::error_code not_a_link;;) {
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
}

fs::path folder_of(const fs::path& path) { return path.parent_path() / "."; }

bool is_redirected_stdout(const struct stat& file) {
  struct stat output {};
  return !S_ISCHR(file.st_mode) && fstat(STDOUT_FILENO, &output) == 0 &&
         output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

/// Gives a new file the owner and permissions of the one that it replaces, or the usual ones.
/// Both are best efforts: only root may give a file away, and some file systems have neither.
void inherit_access(int descriptor, const std::string& replaced) {
  const mode_t mask = umask(0);
  umask(mask);
  mode_t mode = kReadWriteForAll & ~mask;
  if (struct stat old{}; stat(replaced.c_str(), &old) == 0) {
    std::ignore = fchown(descriptor, -1, old.st_gid);
    std::ignore = fchown(descriptor, old.st_uid, -1);
    mode = old.st_mode & kPermissionBits;
  }
  fchmod(descriptor, mode);
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(path) {
  if (path.empty()) reject("the name is empty");
  struct stat status {};
  const bool exists = path != "-" && stat(path.c_str(), &status) == 0;
  if (path == "-" || (exists && is_redirected_stdout(status))) {
    kind_ = Kind::standard_output;
    return;
  }
  require(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT);
  if (S_ISDIR(status.st_mode)) reject("it is a directory");
  if (exists && !S_ISREG(status.st_mode)) {
    kind_ = Kind::stream;
    return;
  }
  path_ = follow_links(path);
  if (access(folder_of(path_).c_str(), W_OK | X_OK) != 0) {
    reject("cannot write in its folder: {}", std::strerror(errno));
  }
}

void OutputFile::write(Parts parts) const {
  switch (kind_) {
    case Kind::file: return replace_file(parts);
    case Kind::stream: {
      Descriptor stream(open(path_.c_str(), O_WRONLY));
      write_all(stream.number(), parts);
      return stream.close_checked();
    }
    case Kind::standard_output: return write_all(STDOUT_FILENO, parts);
  }
}

void OutputFile::replace_file(Parts parts) const {
  std::string draft = folder_of(path_) / ".batchmm-XXXXXX";
  Descriptor file(mkstemp(draft.data()));
  const Removal unless_renamed(draft.c_str());
  inherit_access(file.number(), path_);
  write_all(file.number(), parts);
  // After a crash, a rename may prove to have reached the disk before the data. A new file has no
  // old one to lose, and need not wait.
  require(access(path_.c_str(), F_OK) != 0 || fdatasync(file.number()) == 0);
  file.close_checked();
  require(std::rename(draft.c_str(), path_.c_str()) == 0);
}

}  // namespace batchmm::cases
