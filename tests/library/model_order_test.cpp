// Order between pipes and between cores on the device model: what flags and barriers achieve, and
// the fault for each that is missing or unpaired.
#include "support/small_kernels.hpp"

namespace batchmm::test {
namespace {

using testing::ElementsAre;

// The step that is left out, and the two that then race: the later one gets the blame.
struct Gap {
  const char* omitted;
  const char* earlier;
  const char* later;
};

void expect_race(const Script& script, const std::string& message, const Gap& gap,
                 const std::string& remedy) {
  EXPECT_TRUE(script.blames(message, "missing flag", gap.later,
                            script.line_of(gap.earlier) + ", with no " + remedy + " between"));
}

// For steps on two cores, of which nothing shows which was meant to come first.
void expect_race_either_way(const Script& script, const std::string& message, const char* one,
                            const char* other) {
  const bool blames_one = message.starts_with(script.line_of(one));
  EXPECT_TRUE(
      script.blames(message, "missing flag", blames_one ? one : other,
                    script.line_of(blames_one ? other : one) + ", with no cross-core flag"));
}

template <class Kernel>
void expect_flag_missed(Kernel kernel, const Gap& gap) {
  kernel.omitted = gap.omitted;
  expect_race(kernel, kernel.run(), gap, std::string("flag from ") + gap.omitted);
}

CubeTile<> two_rounds() {
  CubeTile<> tile;
  tile.rounds = 2;
  return tile;
}

TEST(ModelPipes, AMissingFlagOnACubeCore) {
  ASSERT_EQ(two_rounds().run(), kNoError);
  for (const Gap& gap : {Gap{"mte2 to mte1", "fetch a", "load a"},
                         {"mte1 to mte2", "load a", "fetch a"},
                         {"mte1 to mac", "load a", "multiply"},
                         {"mac to mte1", "multiply", "load a"},
                         {"mac to fixpipe", "multiply", "drain"},
                         {"fixpipe to mac", "drain", "multiply"}})
    expect_flag_missed(two_rounds(), gap);
}

TEST(ModelPipes, AMissingFlagOnAVectorCore) {
  for (const Gap& gap : {Gap{"mte2 to vec", "load x", "add"},
                         {"vec to mte2", "add", "load x"},
                         {"vec to mte3", "double", "store"},
                         {"mte3 to vec", "store", "add"}})
    expect_flag_missed(VectorSum(), gap);
}

// Two buffers, so that a pipe that lacks its wait gets many rounds ahead of the others.
struct LongLoop : VectorSum {
  std::string run() {
    return launch(KernelKind::vector, 1, [&] {
      for (int round = 0; round < 100; ++round) {
        const int side = round % 2;
        const LocalTensor<float> ub = ub_x[32 * side];
        if (round >= 2 && step("mte3 to mte2")) WaitFlag<HardEvent::MTE3_MTE2>(side);
        if (step("load")) load(ub, gm_x, 8);
        order<HardEvent::MTE2_V>("mte2 to vec", side);
        if (step("square")) Mul(ub, ub, ub, 8);
        order<HardEvent::V_MTE3>("vec to mte3", side);
        if (step("store")) store(results[8 * round], ub, 8);
        if (round < 98 && step("mte3 to mte2")) SetFlag<HardEvent::MTE3_MTE2>(side);
      }
    });
  }

  GlobalTensor<float> results = global<float>(device.scratch<float>("results", 800));
};

TEST(ModelPipes, TheFlagThatIsMissingIsNamedHoweverFarAPipeRunsAhead) {
  ASSERT_EQ(LongLoop().run(), kNoError);
  for (const Gap& gap : {Gap{"mte2 to vec", "load", "square"},
                         {"vec to mte3", "square", "store"},
                         {"mte3 to mte2", "store", "load"}})
    expect_flag_missed(LongLoop(), gap);
}

TEST(ModelPipes, AWaitMayStandBeforeItsSet) {
  VectorSum s;
  const auto kernel = [&] {
    WaitFlag<HardEvent::MTE2_V>(0);
    if (s.step("add")) Add(s.ub_z, s.ub_x, s.ub_x, 8);
    load(s.ub_x, s.gm_y, 8);
    SetFlag<HardEvent::MTE2_V>(0);
    s.order<HardEvent::V_MTE3>("vec to mte3");
    if (s.step("store")) store(s.gm_z, s.ub_z, 8);
  };
  ASSERT_EQ(s.launch(KernelKind::vector, 1, kernel), kNoError);
  EXPECT_EQ(s.z[1], 202);
  s.omitted = "vec to mte3";
  expect_race(s, s.launch(KernelKind::vector, 1, kernel), {"", "add", "store"},
              "flag from vec to mte3");
}

// Copies x to z through UB, with its first element doubled by the scalar unit if `edits`.
struct Relay : VectorSum {
  explicit Relay(bool edits) : edits(edits) {}

  std::string run() {
    return launch(KernelKind::vector, 1, [&] {
      for (const int round : {0, 1}) {
        if (step("load")) load(ub_x, gm_x, 20);
        edits ? edit(round) : order<HardEvent::MTE2_MTE3>("mte2 to mte3", round);
        if (step("store")) store(gm_z, ub_x, 20);
        order<HardEvent::MTE3_MTE2>("mte3 to mte2", round);
      }
    });
  }

  void edit(int round) {
    order<HardEvent::MTE2_S>("mte2 to scalar", round);
    const float first = step("get") ? ub_x.GetValue(1) : 0;
    if (step("set")) ub_x.SetValue(0, 2 * first);
    order<HardEvent::S_MTE3>("scalar to mte3", round);
  }

  bool edits;
};

TEST(ModelPipes, AMissingFlagAroundACopyOrASingleValue) {
  for (const bool edits : {false, true}) {
    Relay relay(edits);
    ASSERT_EQ(relay.run(), kNoError);
    EXPECT_THAT(std::span(relay.z).first(3), ElementsAre(edits ? 2 : 0, 1, 2));
  }
  expect_flag_missed(Relay(false), {"mte2 to mte3", "load", "store"});
  expect_flag_missed(Relay(false), {"mte3 to mte2", "store", "load"});
  expect_flag_missed(Relay(true), {"mte2 to scalar", "load", "get"});
  expect_flag_missed(Relay(true), {"scalar to mte3", "set", "store"});
}

TEST(ModelPipes, AnUnwrittenValueDoesNotSteerTheKernel) {
  Script script;
  bool went_on = false;
  const std::string message = script.launch(KernelKind::vector, 1, [&] {
    if (script.step("get")) went_on = in_ub(0).GetValue(0) == 0;
  });
  EXPECT_TRUE(script.blames(message, "unwritten memory", "get", "unwritten UB"));
  EXPECT_FALSE(went_on);
}

TEST(ModelPipes, OnlySmallMmadsNeedABarrier) {
  for (const auto& [m, n] : {std::pair{48, 48}, {32, 80}}) {
    CubeTile<> tile(m, 16, n);
    tile.adds_again = true;
    ASSERT_EQ(tile.run(), kNoError);
    tile.omitted = "barrier";
    if (m / 16 * (n / 16) < 10) {
      expect_race(tile, tile.run(), {"", "multiply", "add again"}, "PipeBarrier on mac");
    } else {
      EXPECT_EQ(tile.run(), kNoError);
    }
  }
}

TEST(ModelPipes, VectorArithmeticNeedsABarrier) {
  VectorSum sum;
  sum.omitted = "barrier";
  expect_race(sum, sum.run(), {"", "add", "double"}, "PipeBarrier on vec");
}

TEST(ModelPipes, OverlappingCopiesNeedABarrier) {
  VectorSum s;
  const auto kernel = [&] {
    if (s.step("load")) load(s.ub_x, s.gm_x, 16);
    if (s.step("mte2")) PipeBarrier<PIPE_MTE2>();
    if (s.step("load again")) load(s.ub_x[8], s.gm_y, 8);
    PipeBarrier<PIPE_ALL>();
    if (s.step("store")) store(s.gm_z, s.ub_x, 16);
    if (s.step("mte3")) PipeBarrier<PIPE_MTE3>();
    if (s.step("store again")) store(s.gm_z[15], s.ub_x, 1);
  };
  ASSERT_EQ(s.launch(KernelKind::vector, 1, kernel), kNoError);
  EXPECT_THAT((std::array{s.z[7], s.z[8], s.z[15]}), ElementsAre(7, 100, 0));
  for (const Gap& gap : {Gap{"mte2", "load", "load again"}, {"mte3", "store", "store again"}}) {
    s.omitted = gap.omitted;
    expect_race(s, s.launch(KernelKind::vector, 1, kernel), gap,
                std::string("PipeBarrier on ") + gap.omitted);
  }
}

TEST(ModelPipes, AFlagIsUnpaired) {
  for (const bool moves_data : {true, false}) {
    Script s({.moves_data = moves_data});
    const auto kernel = [&] {
      if (s.step("set")) SetFlag<HardEvent::MTE2_V>(3);
      if (s.step("wait")) WaitFlag<HardEvent::MTE2_V>(3);
      if (s.step("set again")) SetFlag<HardEvent::MTE2_V>(3);
      if (s.step("wait again")) WaitFlag<HardEvent::MTE2_V>(3);
    };
    const auto without = [&](const char* step) {
      s.omitted = step;
      return s.launch(KernelKind::vector, 1, kernel);
    };
    EXPECT_EQ(without(""), kNoError);
    EXPECT_TRUE(s.blames(without("wait again"), "unpaired flag", "set again", "never waits"));
    EXPECT_TRUE(s.blames(without("wait"), "unpaired flag", "set again",
                         "no WaitFlag since " + s.line_of("set")));
    EXPECT_TRUE(s.blames(without("set again"), "deadlock", "wait again", "waits for id 3"));
  }
}

TEST(ModelPipes, AFlagIsSetAgainWhileItsWaiterIsBusy) {
  Script s;
  const std::string message = s.launch(KernelKind::vector, 1, [&] {
    Duplicate(in_ub(0, 60'000), 0.0F, 60'000);
    for (int round = 0; round < 2; ++round) {
      if (s.step("set")) SetFlag<HardEvent::MTE2_V>(0);
      WaitFlag<HardEvent::MTE2_V>(0);
    }
  });
  EXPECT_TRUE(s.blames(message, "unpaired flag", "set", "before the wait for it has cleared it"));
}

TEST(ModelPipes, TwoPipesWaitForEachOther) {
  Script s;
  const std::string message = s.launch(KernelKind::cube, 1, [&] {
    if (s.step("wait")) WaitFlag<HardEvent::M_MTE1>(0);
    SetFlag<HardEvent::MTE1_M>(0);
    WaitFlag<HardEvent::MTE1_M>(0);
    SetFlag<HardEvent::M_MTE1>(0);
  });
  EXPECT_TRUE(s.blames(message, "deadlock", "wait", "2 pipes are stuck"));
}

TEST(ModelPipes, AFlagHasABadIdOrPipe) {
  Script s;
  for (const auto& [kind, id, detail] : {std::tuple{KernelKind::cube, 6, "eventID = 6"},
                                         {KernelKind::vector, 0, "only the other kind of core"}}) {
    const std::string message = s.launch(kind, 1, [&, id = id] {
      if (s.step("set")) SetFlag<HardEvent::M_FIX>(id);
    });
    EXPECT_TRUE(s.blames(message, "parameter out of range", "set", detail));
  }
}

TEST(ModelPipes, TheUnitFlagOrdersMmadAndFixpipe) {
  CubeTile<> tile = two_rounds();
  tile.only_unit_flags = true;
  const auto run = [&](int mmad, int fixpipe, int rounds) {
    tile.product.unitFlag = mmad;
    tile.drain.unitFlag = fixpipe;
    tile.rounds = rounds;
    return tile.run();
  };
  ASSERT_EQ(run(3, 3, 2), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
  EXPECT_TRUE(tile.blames(run(3, 2, 1), "unpaired flag", "multiply", "of L0C full"));
  EXPECT_TRUE(tile.blames(run(2, 3, 1), "deadlock", "drain", "its unit flag"));
  EXPECT_TRUE(tile.blames(run(3, 0, 1), "missing flag", "drain", "from mac to fixpipe"));
  tile.drain.nSize = 16;
  EXPECT_TRUE(tile.blames(run(3, 3, 1), "unpaired flag", "multiply", "byte 2048 of L0C full"));
  tile.adds_again = true;
  tile.omitted = "drain";
  EXPECT_TRUE(tile.blames(run(3, 3, 1), "deadlock", "add again", "its unit flag"));
}

// Each vector core puts its index into its own block of a shared buffer, and later reads the block
// of core `index ^ partner`.
template <std::uint8_t mode>
struct Exchange : Script {
  static constexpr int kCores = 4;

  std::string run(int partner) {
    const auto shared = global<float>(device.scratch<float>("shared", kCores));
    return launch(KernelKind::mix, kCores / 2, [&] {
      if (ASCEND_IS_AIC) return;
      const std::int64_t index = GetBlockIdx();
      Duplicate(in_ub(0), static_cast<float>(index), 1);
      order<HardEvent::V_MTE3>();
      if (step("write")) store(shared[index], in_ub(0), 1);
      if (index != absent && step("set")) CrossCoreSetFlag<mode, PIPE_MTE3>(5);
      if (waits && step("wait")) CrossCoreWaitFlag<mode, PIPE_MTE2>(5);
      if (step("read")) load(in_ub(32), shared[index ^ partner], 1);
      order<HardEvent::MTE2_MTE3>();
      store(gm_seen[index], in_ub(32), 1);
    });
  }

  std::vector<float> seen = std::vector<float>(kCores);
  GlobalTensor<float> gm_seen = global<float>(device.output("seen", seen));
  int absent = -1;
  bool waits = true;
};

TEST(ModelCores, Mode0JoinsAllVectorCores) {
  Exchange<0> exchange;
  ASSERT_EQ(exchange.run(3), kNoError);
  EXPECT_THAT(exchange.seen, ElementsAre(3, 2, 1, 0));
  exchange.waits = false;
  exchange.omitted = "set";
  expect_race(exchange, exchange.run(3), {"", "write", "read"},
              "cross-core flag from mte3 to mte2");
}

TEST(ModelCores, Mode1JoinsOnlyAPair) {
  Exchange<1> exchange;
  ASSERT_EQ(exchange.run(1), kNoError);
  EXPECT_THAT(exchange.seen, ElementsAre(1, 0, 3, 2));
  expect_race(exchange, exchange.run(2), {"", "write", "read"},
              "cross-core flag from mte3 to mte2");
}

TEST(ModelCores, OneCoreMissesTheBarrier) {
  Exchange<0> exchange;
  exchange.absent = 2;
  EXPECT_TRUE(exchange.blames(exchange.run(1), "deadlock", "wait", "waits for id 5"));
}

TEST(ModelCores, Mode0JoinsAllCubeCores) {
  CubeTile<> tile;
  const auto kernel = [&] {
    if (ASCEND_IS_AIV) return;
    tile.multiply();
    if (GetBlockIdx() == 0 && tile.step("first")) Fixpipe(tile.gm_c, tile.sums, tile.drain);
    if (tile.step("barrier")) {
      CrossCoreSetFlag<0, PIPE_FIX>(0);
      CrossCoreWaitFlag<0>(0);
    }
    if (GetBlockIdx() == 2 && tile.step("second")) Fixpipe(tile.gm_c, tile.sums, tile.drain);
  };
  EXPECT_EQ(tile.launch(KernelKind::mix, 3, kernel), kNoError);
  tile.omitted = "barrier";
  expect_race_either_way(tile, tile.launch(KernelKind::mix, 3, kernel), "first", "second");
}

TEST(ModelCores, AWriteMustFollowEveryReader) {
  VectorSum s;
  ASSERT_EQ(s.run(), kNoError);
  // All four cores read z, but only the last pair meets before one of them writes it.
  const std::string message = s.launch(KernelKind::mix, 2, [&] {
    if (ASCEND_IS_AIC) return;
    if (s.step("read")) load(s.ub_x, s.gm_z, 8);
    if (GetBlockIdx() < 2) return;
    CrossCoreSetFlag<1, PIPE_MTE2>(0);
    CrossCoreWaitFlag<1, PIPE_MTE3>(0);
    if (GetBlockIdx() == 3 && s.step("write")) store(s.gm_z, s.ub_x, 8);
  });
  expect_race(s, message, {"", "read", "write"}, "cross-core flag from mte2 to mte3");
}

TEST(ModelCores, ASingleValueNeedsTheBarrierToo) {
  VectorSum s;
  ASSERT_EQ(s.run(), kNoError);
  const auto kernel = [&] {
    if (ASCEND_IS_AIC) return;
    const float value = GetBlockIdx() == 0 && s.step("get") ? s.gm_z.GetValue(0) : 0;
    Duplicate(s.ub_z, value, 1);
    s.order<HardEvent::V_MTE3>();
    if (s.step("barrier")) {
      CrossCoreSetFlag<1, PIPE_MTE3>(0);
      CrossCoreWaitFlag<1, PIPE_MTE3>(0);
    }
    if (GetBlockIdx() == 1 && s.step("write")) store(s.gm_z, s.ub_z, 1);
  };
  EXPECT_EQ(s.launch(KernelKind::mix, 1, kernel), kNoError);
  s.omitted = "barrier";
  expect_race_either_way(s, s.launch(KernelKind::mix, 1, kernel), "get", "write");
}

TEST(ModelCores, AtomicAddsRaceWithReadsButNotWithEachOther) {
  VectorSum s;
  ASSERT_EQ(s.run(), kNoError);
  const auto kernel = [&] {
    load(s.ub_x, s.gm_y, 20);
    s.order<HardEvent::MTE2_MTE3>();
    SetAtomicAdd<float>();
    if (s.step("add")) store(s.gm_z, s.ub_x, 20);
    DisableDmaAtomic();
    s.order<HardEvent::MTE3_MTE2>();
    if (GetBlockIdx() == 7 && s.step("read")) load(s.ub_y, s.gm_z, 1);
  };
  s.omitted = "read";
  ASSERT_EQ(s.launch(KernelKind::vector, 8, kernel), kNoError);
  EXPECT_THAT(std::span(s.z).first(2), ElementsAre(200 + 8 * 100, 204 + 8 * 101));
  s.omitted = "";
  expect_race(s, s.launch(KernelKind::vector, 8, kernel), {"", "add", "read"},
              "cross-core flag from mte3 to mte2");
}

// A cube core hands its tile to the vector cores twice, and each stores the part that it gets.
template <std::uint8_t mode>
struct HandOver : CubeTile<> {
  std::string run(int split) {
    drain.dualDstCtl = split;
    drain.dstStride = split == 2 ? 16 : 32;
    drain.subBlockId = true;
    return launch(KernelKind::mix, 1, [&] {
      if (ASCEND_IS_AIC) multiply();
      for (int round = 0; round < 2; ++round) ASCEND_IS_AIC ? give() : take(split);
    });
  }

  void give() {
    if (step("give")) Fixpipe<float, float, kToUb>(in_ub(0), sums, drain);
    for (const int id : ids) CrossCoreSetFlag<mode, PIPE_FIX>(id);
    for (const int id : ids) {
      if (step("wait for room")) CrossCoreWaitFlag<mode, PIPE_FIX>(id);
    }
  }

  void take(int split) {
    const std::int64_t side = GetSubBlockIdx();
    if (split == 0 && side == 0) return;
    if (step("wait for sums")) CrossCoreWaitFlag<mode, PIPE_MTE3>(2);
    const DataCopyExtParams rows = split == 2 ? DataCopyExtParams{32, 64, 0, 64}
                                              : DataCopyExtParams{1, split == 1 ? 2048U : 4096U};
    const std::array offsets{0, 512, 16};
    if (step("store")) DataCopyPad(gm_c[side * offsets[split]], in_ub(0), rows);
    if (step("free")) CrossCoreSetFlag<mode, PIPE_MTE3>(2);
  }

  std::vector<int> ids{2};
};

TEST(ModelCores, Mode2JoinsACubeCoreAndBothVectorCores) {
  for (const int split : {1, 2}) {
    HandOver<2> tile;
    ASSERT_EQ(tile.run(split), kNoError);
    EXPECT_EQ(tile.c, tile.expected());
  }
  HandOver<2> tile;
  // With one vector core idle, the other and the cube core wait for each other.
  EXPECT_THAT(tile.run(0), testing::ContainsRegex(": deadlock: .* id 2, .*2 pipes are stuck"));
  tile.omitted = "wait for sums";
  expect_race(tile, tile.run(1), {"", "give", "store"}, "cross-core flag from fixpipe to mte3");
}

TEST(ModelCores, Mode4JoinsACubeCoreAndOneVectorCore) {
  HandOver<4> tile;
  tile.ids = {18};
  ASSERT_EQ(tile.run(0), kNoError);
  EXPECT_EQ(tile.c, tile.expected());
  tile.ids = {2, 18};
  EXPECT_EQ(tile.run(1), kNoError);
  tile.omitted = "wait for room";
  expect_race_either_way(tile, tile.run(1), "give", "store");
}

// The cube core sets a counter `sets` times, and its first vector core waits `waits` times, late.
struct Counter : Script {
  std::string run(int sets, int waits, int id = 0, KernelKind kind = KernelKind::mix) {
    return launch(kind, 1, [&] {
      for (int i = 0; ASCEND_IS_AIC && i < sets; ++i) {
        if (step("set")) CrossCoreSetFlag<4, PIPE_FIX>(id);
      }
      if (ASCEND_IS_AIC || GetSubBlockIdx() == 1) return;
      for (int i = 0; i < 8; ++i) {
        Duplicate(in_ub(0, 60'000), 0.0F, 60'000);
        PipeBarrier<PIPE_V>();
      }
      for (int i = 0; i < waits; ++i) {
        if (step("wait")) CrossCoreWaitFlag<4, PIPE_V>(id);
      }
    });
  }
};

TEST(ModelCores, ACounterHolds15AndMustEndAt0) {
  Counter c;
  EXPECT_EQ(c.run(15, 15), kNoError);
  EXPECT_TRUE(c.blames(c.run(16, 16), "unpaired flag", "set", "more often than its counter holds"));
  EXPECT_TRUE(c.blames(c.run(2, 1), "unpaired flag", "set", "vector core 0 never waits"));
  EXPECT_TRUE(c.blames(c.run(1, 2), "deadlock", "wait", "on vector core 0 waits for id 0"));
  EXPECT_TRUE(c.blames(c.run(1, 0, 11), "parameter out of range", "set", "flagId = 11"));
  EXPECT_TRUE(c.blames(c.run(1, 0, 0, KernelKind::cube), "parameter out of range", "set",
                       "needs a mixed kernel"));
}

TEST(ModelCores, OnlyOneOfAPairSetsAFlag) {
  Script s;
  const std::string message = s.launch(KernelKind::mix, 1, [&] {
    if (GetSubBlockIdx() == 1 && s.step("set")) CrossCoreSetFlag<2, PIPE_V>(0);
  });
  EXPECT_TRUE(s.blames(message, "unpaired flag", "set", "vector core 0 must set too"));
}

}  // namespace
}  // namespace batchmm::test
