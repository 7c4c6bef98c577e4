#include "sql/expression/evaluator.hpp"

#include <utility>

#include "sql/expression/arithmetic.hpp"

namespace bora::sql {
namespace {

using Form = Function::Form;

constexpr Datum kNull{};
constexpr Datum kFalse{.isNull = false, .integer = 0};
constexpr Datum kTrue{.isNull = false, .integer = 1};

bool isTrue(const Datum& datum) {
  return !datum.isNull && datum.integer != 0;
}

/// One expression of the tree. It hands on references, to the row's values or to its own, and so copies nothing.
class Node {
 public:
  explicit Node(const Expression& expression) : call_(expression), type_(expression.type) {
    if (expression.kind == Expression::Kind::Column) {
      column_ = expression.column;
    } else if (expression.kind == Expression::Kind::Literal) {
      result_ = constantOf(expression);
      result_.text = call_.buffer().assign(result_.text);
    } else {
      for (const Expression& argument : expression.arguments) arguments_.push_back(std::make_unique<Node>(argument));
      kernel_ = expression.function->kernel;
      step_ = stepOf(expression.function->form);
      if (expression.function->form == Form::Strict) linkArguments();
      if (expression.function->form == Form::In) sortConstantList();
    }
  }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  const Datum& evaluate(Row row) {
    if (column_ != kNoColumn) return row[column_];
    return step_ != nullptr ? step_(*this, row) : result_;
  }

 private:
  using Step = const Datum& (*)(Node&, Row);
  static constexpr std::size_t kNoColumn = SIZE_MAX;

  /// A strict call whose arguments are ready; or, with a `user`, any other node, as that call's argument `index`.
  struct Link {
    Node* node;
    Call* user = nullptr;
    std::size_t index = 0;
  };

  template <auto Method>
  static const Datum& run(Node& node, Row row) {
    return (node.*Method)(row);
  }

  static Step stepOf(Form form) {
    switch (form) {
      case Form::Strict:
        return run<&Node::followChain>;
      case Form::Lenient:
        return run<&Node::callLeniently>;
      case Form::And:
        return run<&Node::connect<false>>;
      case Form::Or:
        return run<&Node::connect<true>>;
      case Form::Case:
        return run<&Node::chooseBranch>;
      case Form::Coalesce:
        return run<&Node::coalesce>;
      case Form::In:
        break;
    }
    return run<&Node::scanList>;
  }

  /// In place: an assignment would copy the result with wide loads, which stall behind the kernel's narrow stores.
  const Datum& callKernel() { return *new (&result_) Datum(kernel_(call_)); }

  const Datum& callLeniently(Row row) {
    for (std::size_t i = 0; i < arguments_.size(); ++i) call_.set(i, arguments_[i]->evaluate(row));
    return callKernel();
  }

  /// A null anywhere in a tree of strict calls is its result. So the tree is one loop, in the order of a recursion.
  const Datum& followChain(Row row) {
    for (const Link& link : chain_) {
      const Datum& value = link.user == nullptr ? link.node->callKernel() : link.node->evaluate(row);
      if (value.isNull) return kNull;
      if (link.user != nullptr) link.user->set(link.index, value);
    }
    return result_;
  }

  /// Takes over the chains of strict arguments. Their results, like constants, are always at the same address.
  void linkArguments() {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      Node& argument = *arguments_[i];
      call_.set(i, argument.result_);
      if (!argument.chain_.empty()) {
        std::ranges::copy(std::exchange(argument.chain_, {}), std::back_inserter(chain_));
      } else if (!argument.isConstant()) {
        chain_.push_back({&argument, &call_, i});
      }
    }
    chain_.push_back({this});
  }

  /// And not null. Ask before the first row, when only a literal has a result.
  [[nodiscard]] bool isConstant() const { return !result_.isNull; }

  /// The first argument that is `Decisive` settles an AND or an OR.
  template <bool Decisive>
  const Datum& connect(Row row) {
    bool sawNull = false;
    for (const auto& argument : arguments_) {
      const Datum& value = argument->evaluate(row);
      if (!value.isNull && (value.integer != 0) == Decisive) return value;
      sawNull |= value.isNull;
    }
    if (sawNull) return kNull;
    return Decisive ? kFalse : kTrue;
  }

  const Datum& chooseBranch(Row row) {
    for (std::size_t i = 0; i + 1 < arguments_.size(); i += 2) {
      if (isTrue(arguments_[i]->evaluate(row))) return arguments_[i + 1]->evaluate(row);
    }
    return arguments_.back()->evaluate(row);
  }

  const Datum& coalesce(Row row) {
    for (const auto& argument : arguments_) {
      if (const Datum& value = argument->evaluate(row); !value.isNull) return value;
    }
    return kNull;
  }

  const Datum& scanList(Row row) {
    const Datum& wanted = arguments_[0]->evaluate(row);
    if (wanted.isNull) return kNull;
    bool sawNull = false;
    for (const auto& item : list()) {
      const Datum& value = item->evaluate(row);
      if (!value.isNull && areEqual(wanted, arguments_[0]->type_, value, item->type_)) return kTrue;
      sawNull |= value.isNull;
    }
    return sawNull ? kNull : kFalse;
  }

  const Datum& searchList(Row row) {
    const Datum& wanted = arguments_[0]->evaluate(row);
    if (wanted.isNull) return kNull;
    return std::ranges::binary_search(list(), wanted, Less{arguments_[0]->type_}, &Node::result_) ? kTrue : kFalse;
  }

  void sortConstantList() {
    const Type type = arguments_[0]->type_;
    const auto isSortable = [&](const auto& item) { return item->type_ == type && item->isConstant(); };
    if (!std::ranges::all_of(list(), isSortable)) return;
    std::ranges::sort(list(), Less{type}, &Node::result_);
    step_ = run<&Node::searchList>;
  }

  struct Less {
    Type type;
    bool operator()(const Datum& left, const Datum& right) const { return std::is_lt(compare(left, right, type)); }
  };

  /// Of an IN.
  std::span<std::unique_ptr<Node>> list() { return std::span{arguments_}.subspan(1); }

  std::size_t column_ = kNoColumn;
  /// Null for a column or a literal.
  Step step_ = nullptr;
  Kernel kernel_ = nullptr;
  std::vector<std::unique_ptr<Node>> arguments_;
  /// Only at the top of a tree of strict calls.
  std::vector<Link> chain_;
  Datum result_;
  Call call_;
  Type type_;
};

}  // namespace

class Evaluator::Program {
 public:
  explicit Program(const Expression& expression) : root_(expression) {}
  const Datum& evaluate(Row row) { return root_.evaluate(row); }

 private:
  Node root_;
};

Evaluator::Evaluator(const Expression& expression) : program_(std::make_unique<Program>(expression)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Datum Evaluator::evaluate(Row row) {
  return copyOfFresh(program_->evaluate(row));
}

bool Evaluator::holds(Row row) {
  return isTrue(program_->evaluate(row));
}

}  // namespace bora::sql
