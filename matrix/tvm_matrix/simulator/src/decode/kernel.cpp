// Walks a kernel's statements. Control flow is decoded here, and everything else in instructions/.
#include "base/text.h"
#include "decode/decoder.h"
#include "instructions/instructions.h"

namespace sim {
namespace {

constexpr int deepest_call = 32;

// One inlined copy of a function.
class Inliner {
 public:
  Inliner(Builder& builder, const Function& function, const Inliner* caller)
      : builder_(builder),
        function_(function),
        caller_(caller),
        names_(builder, function),
        after_(caller ? builder.new_block() : thread_end) {}

  Names& names() { return names_; }

  void decode_body() {
    for (const Statement& statement : function_.body) {
      if (statement.label.empty()) {
        decode_statement(statement);
      } else {
        builder_.fall_into(names_.find_label(statement.label, statement));
      }
    }
    if (caller_) builder_.fall_into(after_);
  }

 private:
  void decode_statement(const Statement& statement) {
    builder_.count_statement();
    Decoder decoder(builder_, names_, statement);
    const std::optional<u32> target = jump_target(decoder, statement);
    if (!statement.guard) {
      target ? builder_.jump(*target, builder_.new_block()) : decode_action(decoder, statement);
    } else if (target) {
      const u32 next = builder_.new_block();
      branch(decoder, *statement.guard, *target, next, next);
    } else {  // the lanes that fail the guard branch around the instruction
      const u32 body = builder_.new_block(), next = builder_.new_block();
      branch(decoder, *statement.guard, body, next, body);
      decode_action(decoder, statement);
      builder_.fall_into(next);
    }
    decoder.finish();
  }

  std::optional<u32> jump_target(Decoder& decoder, const Statement& statement) const {
    const std::string_view opcode = decoder.opcode();
    if (opcode != "bra" && opcode != "ret" && opcode != "exit") return {};
    decoder.ignore({"uni"});
    if (opcode == "bra") return names_.find_label(decoder.take_operand().name, statement);
    return opcode == "ret" ? after_ : thread_end;
  }

  void branch(Decoder& decoder, const Operand& guard, u32 taken, u32 otherwise, u32 next) {
    const Slot condition =
        decoder.input({.form = guard.form, .name = guard.name, .value = guard.value}, types::pred);
    if (guard.negated) std::swap(taken, otherwise);
    builder_.branch(condition, taken, otherwise, next);
  }

  void decode_action(Decoder& decoder, const Statement& statement) {
    decoder.opcode() == "call" ? decode_call(decoder, statement) : decode_instruction(decoder);
  }

  void decode_call(Decoder& decoder, const Statement& statement) {
    const auto take_list = [&] {
      const bool present = decoder.has_operand() && decoder.peek().form == Operand::list;
      return present ? decoder.take_operand().items : std::vector<Operand>{};
    };
    decoder.ignore({"uni"});
    const std::vector<Operand> results = take_list();
    const std::string_view name = decoder.take_operand().name;
    const std::vector<Operand> arguments = take_list();

    const Function* callee = builder_.module().syntax().find_function(name);
    if (!callee) return decode_system_call(decoder, name, arguments);
    refuse_recursion(*callee, statement);
    decoder.require(results.size() == callee->results.size() &&
                    arguments.size() == callee->parameters.size());

    // A .param variable is shared with the callee. A register is copied in or out.
    Inliner inliner(builder_, *callee, this);
    const auto bind = [&](const Declaration& formal, const Operand& actual) {
      const Meaning meaning = formal.space == Space::reg ? Meaning{decoder.temporary(formal.type)}
                                                         : names_.find(actual.name, statement);
      decoder.require(meaning.slot.has_value() == (formal.space == Space::reg));
      inliner.names().bind(formal, meaning);
      return meaning.slot;
    };
    for (size_t n = 0; n < arguments.size(); ++n) {
      const Declaration& formal = callee->parameters[n];
      if (const auto slot = bind(formal, arguments[n]))
        decoder.emit_move(*slot, decoder.input(arguments[n], formal.type));
    }
    std::vector<std::pair<Slot, Slot>> copies_out;
    for (size_t n = 0; n < results.size(); ++n) {
      const Declaration& formal = callee->results[n];
      if (const auto slot = bind(formal, results[n]))
        copies_out.emplace_back(decoder.output(results[n], formal.type), *slot);
    }
    inliner.decode_body();
    for (const auto& [to, from] : copies_out) decoder.emit_move(to, from);
  }

  void refuse_recursion(const Function& callee, const Statement& statement) const {
    int depth = 0;
    for (const Inliner* active = this; active; active = active->caller_) {
      if (&active->function_ == &callee || ++depth > deepest_call) {
        lack(text("a recursive or very deep call of ", callee.name), statement.line);
      }
    }
  }

  Builder& builder_;
  const Function& function_;
  const Inliner* caller_;
  Names names_;
  u32 after_;  // the block that `ret` goes to
};

}  // namespace

Program decode_kernel(Module& module, const Function& kernel) {
  Builder builder(module, kernel);
  Inliner inliner(builder, kernel, nullptr);
  for (const Declaration& parameter : kernel.parameters) {
    inliner.names().bind(parameter, {.address = builder.add_variable(parameter, Variable::per_launch)});
  }
  inliner.decode_body();
  return builder.finish();
}

}  // namespace sim
