#include "device.hpp"

#include <mutex>
#include <set>
#include <utility>

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"
#include "profile_log.hpp"
#include "registry.hpp"
#include "target.hpp"

namespace batchmm::aclnn {
namespace {

struct Stream {};
struct Context {};

enum class Stage { fresh, started, finalized };

// aclInit and aclnnInit each start the runtime, which runs until both have been ended.
struct Device {
  std::mutex mutex;
  Stage acl = Stage::fresh;
  bool aclnn_started = false;
  // These count, so that one thread's reset leaves the others working.
  int sets = 0;
  std::set<aclrtContext> contexts;

  [[nodiscard]] bool started() const { return acl == Stage::started || aclnn_started; }
  void require_started() const {
    if (!started()) {
      fail(ACL_ERROR_UNINITIALIZE,
           acl == Stage::fresh ? "aclInit has not been called" : "aclFinalize has been called");
    }
  }
};

// Never destroyed, since a program's static destructors may still free things.
Device& device() {
  static Device& only = *new Device;
  return only;
}

template <class Body>
int with_device(const char* function, const Body& body, Statuses statuses = kRuntime) {
  return guarded(function, statuses, [&] {
    const std::scoped_lock lock(device().mutex);
    body();
    if (device().started()) return;
    device().sets = 0;
    device().contexts.clear();
  });
}

void read_environment() {
  check_target();
  open_profile_log();
}

void check_device_id(std::int32_t id) {
  if (id != 0) fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device ", id, ", only device 0");
}

}  // namespace

void require_device(int status) {
  const std::scoped_lock lock(device().mutex);
  if (!device().started() || (device().sets == 0 && device().contexts.empty()))
    fail(status, "no device is set: this call belongs between aclrtSetDevice and aclrtResetDevice");
}

void require_stream(aclrtStream stream, int status) {
  if (stream != nullptr) look_up<Stream>(stream, "the stream", status);
}

}  // namespace batchmm::aclnn

using namespace batchmm::aclnn;

aclError aclInit(const char* /*configPath*/) {
  return with_device(__func__, [] {
    if (device().acl == Stage::started)
      fail(ACL_ERROR_REPEAT_INITIALIZE, "it has been called already");
    read_environment();
    device().acl = Stage::started;
  });
}

aclError aclFinalize() {
  return with_device(__func__, [] {
    if (device().acl == Stage::fresh) fail(ACL_ERROR_UNINITIALIZE, "aclInit has not been called");
    if (device().acl == Stage::finalized)
      fail(ACL_ERROR_REPEAT_FINALIZE, "it has been called already");
    device().acl = Stage::finalized;
  });
}

aclnnStatus aclnnInit(const char* /*configPath*/) {
  const auto start = [] {
    read_environment();
    device().aclnn_started = true;
  };
  return with_device(__func__, start, kPlanning);
}

aclnnStatus aclnnFinalize() {
  return with_device(__func__, [] {
    if (!std::exchange(device().aclnn_started, false))
      fail(ACLNN_ERR_RUNTIME_ERROR, "aclnnInit has not been called");
  });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return guarded(__func__, kRuntime, [&] {
    require_present({{"count", count}}, ACL_ERROR_INVALID_PARAM);
    *count = 1;
  });
}

const char* aclrtGetSocName() { return soc_name(); }

aclError aclrtSetDevice(int32_t deviceId) {
  return with_device(__func__, [&] {
    device().require_started();
    check_device_id(deviceId);
    ++device().sets;
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return with_device(__func__, [&] {
    check_device_id(deviceId);
    if (device().sets == 0) fail(ACL_ERROR_RT_CONTEXT_NULL, "the device is not set");
    --device().sets;
  });
}

aclError aclrtSynchronizeDevice() {
  return guarded(__func__, kRuntime, [] { require_device(); });
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
  return with_device(__func__, [&] {
    require_present({{"context", context}}, ACL_ERROR_INVALID_PARAM);
    device().require_started();
    check_device_id(deviceId);
    *context = Registry<Context>::instance().add(std::make_shared<Context>());
    device().contexts.insert(*context);
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return with_device(__func__, [&] {
    require_present({{"context", context}}, ACL_ERROR_INVALID_PARAM);
    if (!device().contexts.contains(context))
      fail(ACL_ERROR_RT_CONTEXT_NULL, "the context has ended");
  });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return with_device(__func__, [&] {
    require_present({{"context", context}}, ACL_ERROR_INVALID_PARAM);
    take_out<Context>(context, "the context", ACL_ERROR_RT_CONTEXT_NULL);
    device().contexts.erase(context);
  });
}

aclError aclrtCreateStream(aclrtStream* stream) {
  return guarded(__func__, kRuntime, [&] {
    require_present({{"stream", stream}}, ACL_ERROR_INVALID_PARAM);
    require_device();
    *stream = Registry<Stream>::instance().add(std::make_shared<Stream>());
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return guarded(__func__, kRuntime, [&] {
    require_present({{"stream", stream}}, ACL_ERROR_INVALID_PARAM);
    take_out<Stream>(stream, "the stream", ACL_ERROR_RT_PARAM_INVALID);
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return guarded(__func__, kRuntime, [&] {
    require_device();
    require_stream(stream);
  });
}
