#include "model/judges.hpp"

namespace topofile {

Weight judge_model(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_memory(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_gpu_memory(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_link_speed(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_link_width(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_link_bandwidth(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_acs(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_state(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_rate(Object /*before*/, Object /*after*/) { return Weight::error; }
Weight judge_bandwidth(Object /*before*/, Object /*after*/) { return Weight::error; }

}  // namespace topofile
