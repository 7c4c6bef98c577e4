// Stored sketches, which also come in tuples. One that is accepted must answer, merge and grow like any other.
#include <bora/sketches.hpp>

#include "sampling-bolts/sketches/field_sketches.hpp"
#include "tests/fuzz/target.hpp"

namespace bora::fuzz {
namespace {

using namespace std::chrono_literals;
using internal::SketchPage;

void requireOrdered(const Bounded& answer) {
  require(answer.low <= answer.estimate && answer.estimate <= answer.high, "an estimate lies within its bounds");
}

template <class Sketch>
void feed(Sketch& sketch, int count) {
  for (int item = 0; item < count; ++item) {
    if constexpr (std::same_as<Sketch, ExponentialHistogram>) {
      sketch.add(Time{item * 1s});
    } else {
      sketch.add(item * item % 47);
    }
  }
}

template <class Sketch>
void ask(const Sketch& sketch) {
  require(sketch.error() >= 0, "a sketch knows its error");
  if constexpr (std::same_as<Sketch, BloomFilter>) {
    std::ignore = sketch.mayContain(1);
  } else if constexpr (std::same_as<Sketch, ExponentialHistogram>) {
    for (const Time now : {Time::min(), Time{1min}, Time::max()}) requireOrdered(sketch.count(now));
  } else if constexpr (std::same_as<Sketch, HyperLogLog>) {
    requireOrdered(sketch.distinct());
  } else if constexpr (std::same_as<Sketch, KllQuantiles>) {
    for (const double rank : {0.0, 0.5, 1.0}) requireOrdered(sketch.quantile(rank).value_or(Bounded{}));
    requireOrdered(sketch.rank(1).value_or(Bounded{}));
  } else {
    requireOrdered(sketch.count(1));
    if constexpr (std::same_as<Sketch, FrequentItems>) std::ignore = sketch.top();
  }
}

template <class Sketch>
std::string storedSketch(const Sketch& sketch) {
  return std::string{Value{sketch}.encoded().bytes};
}

template <class Sketch>
bool readSketchOf(std::string_view bytes) {
  const auto decode = [](std::string_view stored) {
    Decoder in{stored};
    return Codec<Sketch>::decode(in);
  };
  if (!survivesRewriting<ValueError>(bytes, decode, storedSketch<Sketch>)) return false;
  Sketch sketch = decode(bytes);
  ask(sketch);
  const bool hasGrown = unlessRefused<ValueError>([&] {
    sketch.merge(Sketch{sketch});
    feed(sketch, 20);
  });
  if (hasGrown) ask(decode(storedSketch(sketch)));
  return true;
}

bool readSketchPage(std::string_view note) {
  return survivesRewriting<ValueError>(note, SketchPage::decode, [](const SketchPage& page) {
    return SketchPage::encode(page.taskCount, page.isSampled, page.fields);
  });
}

bool readSketch(Input input) {
  const auto read =
      input.oneOf({readSketchOf<BloomFilter>, readSketchOf<CountMin>, readSketchOf<ExponentialHistogram>,
                   readSketchOf<FrequentItems>, readSketchOf<HyperLogLog>, readSketchOf<KllQuantiles>, readSketchPage});
  return read(input.rest());
}

Seeds sketchSeeds() {
  Seeds seeds;
  for (const int count : {3, 100}) {
    std::size_t choice = 0;
    const auto add = [&](auto sketch) {
      feed(sketch, count);
      seeds.push_back(digitFor(choice++) + storedSketch(sketch));
    };
    add(BloomFilter{10, 0.1});
    add(CountMin{0.4});
    add(ExponentialHistogram{1min, 0.4});
    add(FrequentItems{0.2});
    add(HyperLogLog{0.4});
    add(KllQuantiles{0.3});
  }
  std::array fields{internal::FieldSketches{"price"}};
  fields[0].add(Value{1.5}.encoded());
  seeds.push_back('6' + SketchPage::encode(2, false, fields));
  return seeds;
}

}  // namespace

Targets sketchTargets() {
  return {{"sketch", readSketch, sketchSeeds}};
}

}  // namespace bora::fuzz
