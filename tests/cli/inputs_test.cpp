// Tables, layouts, seeded tensors, .npy headers and the memory limit.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cases/table.hpp"
#include "cases/tensor.hpp"
#include "cases/text.hpp"
#include "memory.hpp"
#include "npy/header.hpp"

namespace batchmm {
namespace {

std::vector<cases::Row> parse_table(std::string_view text, const cases::Case& defaults = {}) {
  std::vector<cases::Row> rows;
  cases::for_each_row(cases::find_sheet(text, cases::names_shapes, "the columns a and b"), defaults,
                      [&](const cases::Row& row, const cases::CsvRow&) { rows.push_back(row); });
  return rows;
}

TEST(Table, GivesACaseForEachDtypeAndFillsBlanksFromTheDefaults) {
  cases::Case defaults;
  defaults.trans_a = true;
  defaults.alpha = 3;
  const auto rows = parse_table(
      "a,b,trans_a,dtypes,alpha,notes\n2x3x4,4x5,0,f64 f16,,anything\n1x2,2x1,,,0.5\n", defaults);
  ASSERT_EQ(rows.size(), 2U);
  ASSERT_EQ(rows[0].cases.size(), 2U);
  EXPECT_EQ(to_string(rows[0].cases[1].a), "2x3x4");
  EXPECT_EQ(rows[0].cases[0].dtype, DType::f64);
  EXPECT_EQ(rows[0].cases[1].dtype, DType::f16);
  EXPECT_FALSE(rows[0].cases[0].trans_a);
  EXPECT_EQ(rows[0].cases[0].alpha, 3);
  EXPECT_TRUE(rows[1].cases.at(0).trans_a);
  EXPECT_EQ(rows[1].cases.at(0).alpha, 0.5);
}

TEST(Table, ReadsOneTableAsPeopleSaveIt) {
  for (const char* text : {
           "a,b,trans_b,dtype,alpha\n2x3,3x4,1,bf16,0.5",
           "\ufeffa,b,trans_b,dtype,alpha\r\n2x3,3x4,1,bf16,0.5\r\n",
           "a,b,trans_b,dtype,alpha\r2x3,3x4,1,bf16,0.5\r",
           "sep=;\na;b;trans_b;dtype;alpha\n2x3;3x4;1;bf16;0,5\n;;;;\n",
           "a\tb\tnotes\ttrans_b\tdtype\talpha\n2x3\t3x4\t\t1\tbf16\t0.5\n",
           "My shapes\n\nA, B, Trans B, DType, Alpha\n\n2X3, 3 × 4, TRUE, BF16, 5E-1\n# the end\n",
           "\"a\",b,trans_b,dtype,alpha,\n\"2x3\",3x4,1.0,\" bf16 \",+0.5,",
       }) {
    SCOPED_TRACE(text);
    const auto rows = parse_table(text);
    ASSERT_EQ(rows.size(), 1U);
    ASSERT_EQ(rows[0].error, "");
    const cases::Case& problem = rows[0].cases.at(0);
    EXPECT_EQ(to_string(problem.a) + " " + to_string(problem.b), "2x3 3x4");
    EXPECT_TRUE(problem.trans_b);
    EXPECT_EQ(problem.dtype, DType::bf16);
    EXPECT_EQ(problem.alpha, 0.5);
  }
}

TEST(Table, NamesBadRowsByLineAndGoesOn) {
  std::string seen;
  for (const cases::Row& row : parse_table("name,a,b,alpha\r\n"
                                           "\"two\r\nlines\",1x1,1x1\r\n"
                                           "\r\n"
                                           "x,1x1\r\n"
                                           "\"open,1x1,1x1\r\n"
                                           "x,1x1,1x1,0,5\r\n"
                                           "x,1x1,1x1,nan\r\n"
                                           "\"fine\",1x1,1x1\r\n")) {
    seen += std::to_string(row.line) + " " + (row.error.empty() ? "ok" : row.error) + "\n";
  }
  EXPECT_EQ(seen,
            "2 ok\n"
            "5 column b: the shape is missing\n"
            "6 a quote is stray, or not closed within 512 KiB\n"
            "7 the row has 5 cells, but the header has 4\n"
            "8 column alpha: 'nan' is not a finite number such as 0.125\n"
            "9 ok\n");
}

TEST(Table, RefusesColumnsThatDisagree) {
  EXPECT_EQ(parse_table("a,b,dtype,dtypes\n1x1,1x1,f32,f16").at(0).error,
            "column dtype: two columns give it, as 'f32' and 'f16'");
}

TEST(Shape, RefusesWhatIsNotOne) {
  for (const char* text :
       {"", "x", "2x", "2xx3", "2x-3", "2x3.5", "2 3", "99999999999999999999x1"}) {
    EXPECT_THROW(cases::parse_shape(text), Error) << text;
  }
}

TEST(Layouts, InterleaveTheLastBatchAxisWithTheStoredRows) {
  cases::Case problem;
  problem.a = {2, 12, 256, 64};
  problem.b = {2, 12, 64, 100};
  problem.trans_b = problem.interleaved = true;
  const cases::Layouts layouts = cases::layouts_of(problem);
  EXPECT_EQ(to_string(layouts.a.shape), "2x12x256x64");
  EXPECT_EQ(to_string(layouts.a.strides), to_string({256 * 768, 64, 768, 1}));
  EXPECT_EQ(to_string(layouts.b.shape), "2x12x64x100");
  EXPECT_EQ(to_string(layouts.b.strides), to_string({100 * 768, 64, 1, 768}));
  EXPECT_EQ(to_string(layouts.c.shape), "2x12x256x100");
}

TEST(Tensor, FillsEveryElementEvenlyFromItsSeed) {
  for (const DType dtype : {DType::f32, DType::f64, DType::bf16, DType::f16}) {
    const auto draw = [&](std::uint64_t seed) {
      cases::Tensor tensor(Layout(dtype, {99, 101}));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tensor.data()) % 64, 0U);
      tensor.fill_nan();
      tensor.fill_random(seed);
      std::vector<double> values(tensor.layout().size());
      visit(dtype, [&]<class T>(T) {
        const T* element = static_cast<const T*>(tensor.data());
        for (double& value : values) value = static_cast<double>(*element++);
      });
      return values;
    };
    const std::vector<double> values = draw(1);
    EXPECT_TRUE(values == draw(1));
    EXPECT_FALSE(values == draw(2));
    EXPECT_TRUE(std::ranges::all_of(values, [](double x) { return x >= -1 && x <= 1; }));
    EXPECT_NEAR(std::ranges::count_if(values, [](double x) { return x < -0.5; }), 2500, 200);
  }
}

TEST(NpyHeader, ReadsOtherWritersDictionaries) {
  const cli::NpyHeader header =
      cli::parse_npy_dictionary(R"({"shape":(2L,3L,4L),"fortran_order":True,"descr":"|V2"})");
  EXPECT_EQ(header.dtype, DType::bf16);
  EXPECT_FALSE(header.foreign_byte_order);
  EXPECT_EQ(to_string(header.shape), "2x3x4");
  EXPECT_EQ(to_string(header.layout(header.dtype).strides), "1x2x6");
}

TEST(NpyHeader, RefusesEveryPrefixOfADictionary) {
  const std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }";
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_THROW(cli::parse_npy_dictionary(text.substr(0, size)), Error) << size;
  }
}

TEST(Memory, IsTheLeastOfTheMachinesAndTheCgroups) {
  std::string root = testing::TempDir() + "batchmm-XXXXXX";
  ASSERT_NE(mkdtemp(root.data()), nullptr);
  const auto write = [&](const std::string& path, const char* text) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text;
  };
  write("/proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  write("/proc/self/cgroup", "4:memory:/old\n0::/user/job\n");
  write("/sys/fs/cgroup/user/job/memory.max", "max\n");
  EXPECT_EQ(cli::usable_memory(root), 8000 * 1024);
  write("/sys/fs/cgroup/user/memory.max", "5000\n");
  EXPECT_EQ(cli::usable_memory(root), 5000);
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(cli::usable_memory(root), 3000);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace batchmm
