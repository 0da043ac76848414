#include "ascend/run/on_card.hpp"
#include "batchmm/error.hpp"

namespace batchmm::ascend {

std::string run_on_card(const Program& /*program*/, const std::vector<char*>& /*tensors*/,
                        int /*output*/) {
  throw Error(ErrorCode::unsupported,
              "this build cannot use a card; build with CANN's compiler and -DNPU_ARCH=dav-3510");
}

}  // namespace batchmm::ascend
