#include "operators/aggregate/cells.hpp"

#include <cmath>

namespace bora::internal {
namespace {

constexpr WideInt kLowRange = WideInt{1} << 64U;

void setIntegers(RunningSum& sum, WideInt integers) {
  sum.low = static_cast<std::uint64_t>(integers);
  sum.high = static_cast<std::int64_t>(integers >> 64U);
}

void addCompensated(RunningSum& sum, double number) {
  const double total = sum.doubles + number;
  if (std::isfinite(total)) {
    const bool isSmaller = std::abs(number) <= std::abs(sum.doubles);
    sum.lost += isSmaller ? (sum.doubles - total) + number : (number - total) + sum.doubles;
  }
  sum.doubles = total;
}

bool isBetter(std::string_view a, std::string_view b) {
  const std::string_view first = Decoder{a}.readEncoded();
  const std::string_view second = Decoder{b}.readEncoded();
  if (const auto order = compare(Ordered::of(first), Ordered::of(second)); std::is_neq(order)) return std::is_gt(order);
  const auto order = compareEach(a.substr(first.size()), b.substr(second.size()));
  return std::is_neq(order) ? std::is_lt(order) : a < b;
}

}  // namespace

WideInt RunningSum::integers() const {
  return high * kLowRange + low;
}

void RunningSum::addInteger(WideInt number) {
  ++values;
  setIntegers(*this, integers() + number);
}

void RunningSum::addDouble(double number) {
  ++values;
  hasDoubles = true;
  addCompensated(*this, number);
}

void RunningSum::merge(const RunningSum& other) {
  values += other.values;
  setIntegers(*this, integers() + other.integers());
  if (!other.hasDoubles) return;
  hasDoubles = true;
  lost += other.lost;
  addCompensated(*this, other.doubles);
}

long double RunningSum::total() const {
  return static_cast<long double>(integers()) + doubles + lost;
}

void RunningVariance::merge(const RunningVariance& other) {
  if (other.values == 0) return;
  if (values == 0) {
    *this = other;
    return;
  }
  const double distance = (other.origin - origin) + (other.mean - mean);
  const double share = static_cast<double>(other.values) / static_cast<double>(values + other.values);
  mean += distance * share;
  squares += other.squares + distance * distance * share * static_cast<double>(values);
  values += other.values;
}

void Extreme::offer(const Ordered& value, bool greatest) {
  if (!encoded.empty()) {
    const auto order = compare(value, Ordered::of(encoded));
    const bool wins = std::is_eq(order) ? value.encoded < encoded : std::is_gt(order) == greatest;
    if (!wins) return;
  }
  encoded = value.encoded;
}

void TopRows::offer(std::string_view row, std::size_t k) {
  if (rows.size() < k) {
    rows.emplace_back(row);
  } else if (isBetter(row, rows.front())) {
    std::pop_heap(rows.begin(), rows.end(), isBetter);
    rows.back() = row;
  } else {
    return;
  }
  std::push_heap(rows.begin(), rows.end(), isBetter);
}

std::vector<std::string_view> TopRows::bestFirst() const {
  std::vector<std::string_view> sorted{rows.begin(), rows.end()};
  std::sort(sorted.begin(), sorted.end(), isBetter);
  return sorted;
}

void CustomCell::revive(const detail::AnyAggregator& aggregator) const {
  Decoder in{saved_};
  live_ = aggregator.make(saved_.empty() ? nullptr : &in);
  if (!saved_.empty()) std::string{}.swap(saved_);
}

std::string CustomCell::bytes() const {
  if (!live_) return saved_;
  Encoder out;
  live_->encode(out);
  return std::string{out.bytes()};
}

}  // namespace bora::internal

namespace bora {

void Codec<internal::AggregateCell>::encode(Encoder& out, const internal::AggregateCell& cell) {
  std::visit(
      [&]<class Kind>(const Kind& content) {
        if constexpr (std::same_as<Kind, internal::CustomCell>) {
          internal::encodeRecord(out, cell.index(), content.bytes());
        } else {
          internal::encodeRecord(out, cell.index(), content);
        }
      },
      cell);
}

internal::AggregateCell Codec<internal::AggregateCell>::decode(Decoder& in) {
  if (in.readListSize() == 2) {
    switch (in.readInt()) {
      case 0:
        return in.readInt(0, internal::kMaxSavedCount);
      case 1:
        return Codec<internal::RunningSum>::decode(in);
      case 2:
        return Codec<internal::RunningVariance>::decode(in);
      case 3:
        return Codec<internal::Extreme>::decode(in);
      case 4:
        return Codec<internal::TopRows>::decode(in);
      case 5:
        return internal::CustomCell{std::string{in.readString()}};
      default:
        break;
    }
  }
  in.reject("is not the state of an aggregate");
}

}  // namespace bora
