#include "fuzz/repro/pruning.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <vector>

#include "fuzz/repro/source_text.hpp"

namespace wavefuzz {
namespace {

bool is_word(char c) { return std::isalnum(c & 0xff) != 0 || c == '_'; }

struct Token {
  std::string text;  ///< A word, one other character, or "#" for a whole directive.
  std::size_t begin, end;
};

std::vector<Token> tokens_of(const std::string& source) {
  const std::string code = code_only(source);
  std::vector<Token> tokens;
  for (std::size_t at = 0; (at = code.find_first_not_of(" \t\r\n", at)) != std::string::npos;) {
    std::size_t end = at + 1;
    while (is_word(code[at]) && end < code.size() && is_word(code[end])) ++end;
    while (code[at] == '#' && end < code.size() && (source[end] != '\n' || source[end - 1] == '\\'))
      ++end;
    tokens.push_back({code[at] == '#' ? "#" : code.substr(at, end - at), at, end});
    at = end;
  }
  return tokens;
}

struct Piece {
  enum class Kind : std::uint8_t { declaration, directive, opening, closing };
  Kind kind;
  std::string text;     ///< With the comments before it.
  Identifiers names{};  ///< What it declares. With none, it is always kept.
  bool is_kept = false;
};

bool is_one_of(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

class Splitter {
 public:
  Splitter(const std::string& source, std::string opened)
      : source_(&source), tokens_(tokens_of(source)), opened_(std::move(opened)) {}

  std::vector<Piece> split() {
    for (std::size_t i = 0; i < tokens_.size();) {
      if (at(i) == "#") {
        i = add(Piece::Kind::directive, i + 1);
      } else if (at(i) == "}") {
        i = add(Piece::Kind::closing, at(i + 1) == ";" ? i + 2 : i + 1);
      } else if (const std::size_t end = end_of_opening(i); end > i) {
        i = add(Piece::Kind::opening, end);
      } else {
        Identifiers names = declared(i);
        i = add(Piece::Kind::declaration, end_of_declaration(i));
        pieces_.back().names = std::move(names);
      }
    }
    pieces_.push_back({Piece::Kind::directive, source_->substr(done_)});
    return std::move(pieces_);
  }

 private:
  const std::string& at(std::size_t i) const {
    static const std::string none;
    return i < tokens_.size() ? tokens_[i].text : none;
  }

  /// It takes the rest of its last line, unless another piece starts there.
  std::size_t add(Piece::Kind kind, std::size_t next) {
    std::size_t end = tokens_[next - 1].end;
    const std::size_t line_end = std::min(source_->find('\n', end), source_->size() - 1) + 1;
    const bool opens_comment = source_->substr(end, line_end - end).find("/*") != std::string::npos;
    if (!opens_comment && (next == tokens_.size() || tokens_[next].begin >= line_end))
      end = line_end;
    pieces_.push_back({kind, source_->substr(done_, end - done_)});
    done_ = end;
    return next;
  }

  std::size_t end_of_opening(std::size_t i) const {
    if (at(i) == "struct" && at(i + 1) == opened_ && at(i + 2) == "{") return i + 3;
    if (at(i) == "extern" && at(i + 1) == "{") return i + 2;
    std::size_t end = at(i) == "inline" ? i + 1 : i;
    if (at(end) != "namespace") return i;
    while (!is_one_of(at(end), {"{", "=", ""})) ++end;
    return at(end) == "{" ? end + 1 : i;
  }

  /// Just past the bracket that closes the one at `i`.
  std::size_t past_brackets(std::size_t i) const {
    const bool is_angle = at(i) == "<";
    for (int depth = 0; i < tokens_.size(); ++i) {
      if (is_angle && at(i) == "(") i = past_brackets(i);
      depth += is_angle ? at(i) == "<" : is_one_of(at(i), {"(", "[", "{"});
      depth -= is_angle ? at(i) == ">" : is_one_of(at(i), {")", "]", "}"});
      if (depth == 0) return i + 1;
    }
    return tokens_.size();
  }

  std::size_t end_of_declaration(std::size_t i) const {
    bool is_function = false, has_value = false;
    while (i < tokens_.size() && at(i) != ";" && at(i) != "}") {
      const std::string& token = at(i);
      if (token == "template" && at(i + 1) == "<") {
        i = past_brackets(i + 1);
        continue;
      }
      if (token == "operator") {
        while (!is_one_of(at(i), {"(", ""})) ++i;
        continue;
      }
      if (is_attribute(i)) {
        i = past_brackets(i + 1);
        continue;
      }
      has_value = has_value || (token == "=" && !is_function);
      is_function = is_function || (token == "(" && !has_value);
      i = is_one_of(token, {"(", "[", "{"}) ? past_brackets(i) : i + 1;
      if (token == "{" && is_function && !is_one_of(at(i), {",", "{", ";"})) return i;
    }
    return at(i) == ";" ? i + 1 : i;
  }

  bool is_attribute(std::size_t i) const {
    return at(i + 1) == "(" && is_one_of(at(i), {"__launch_bounds__", "__attribute__", "alignas",
                                                 "__align__", "decltype", "__declspec"});
  }

  Identifiers declared(std::size_t i) const {
    const std::size_t first = i, end = end_of_declaration(i);
    if (at(i) == "static_assert") return {"static_assert"};
    if (at(i) == "typedef" || at(i) == "namespace" || (at(i) == "using" && at(i + 2) != "="))
      return {};
    Identifiers names;
    std::string last;
    bool is_type = false;
    while (i < end) {
      const std::string& token = at(i);
      if (token == "operator") return {};
      if (token == "<" || (token == "[" && at(i + 1) == "[")) {
        i = past_brackets(i);
        continue;
      }
      if (is_attribute(i)) {
        i = past_brackets(i + 1);
        continue;
      }
      // A member that is defined outside its class comes with that class.
      if (token == ":" && at(i + 1) == ":" && (at(i + 3) == "(" || at(i + 2) == "~"))
        names.insert(last);
      // A macro may declare anything.
      if (token == "(" &&
          std::ranges::none_of(last, [](char c) { return std::islower(c & 0xff) != 0; }))
        return {};
      if (token == "(" && i == first + 1) return {};
      const bool is_base = token == ":" && at(i + 1) != ":" && at(i - 1) != ":";
      if (is_base || is_one_of(token, {"(", "=", "{", "[", ";", ","})) break;
      is_type = is_type || is_one_of(token, {"struct", "class", "union", "enum"});
      if (is_word(token[0]) && token != "final") last = token;
      ++i;
    }
    names.insert(last);
    // Further variables, and the constants of an enum, follow a comma or a brace.
    const bool is_open_enum = at(first) == "enum" && at(first + 1) != "class";
    for (const bool is_function = at(i) == "(" && !is_type; i < end && !is_function; ++i) {
      if (!is_open_enum && is_one_of(at(i), {"(", "[", "{"})) i = past_brackets(i) - 1;
      if (is_one_of(at(i), {",", "{", "}"}) && is_word(at(i + 1)[0])) names.insert(at(i + 1));
    }
    return names;
  }

  const std::string* source_;
  std::vector<Token> tokens_;
  std::string opened_;
  std::vector<Piece> pieces_;
  std::size_t done_ = 0;
};

/// The lines that name a pasted file outlive the declaration that follows them.
std::string file_marks(const std::string& text) {
  std::string marks;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("// ---- ")) marks += '\n' + line + '\n';
  }
  return marks;
}

/// Drops namespaces and conditionals with nothing in them.
void drop_empty_blocks(std::vector<Piece>& pieces) {
  std::vector<Piece*> kept;
  const auto is = [](const Piece* piece, std::string_view directive) {
    return piece->kind == Piece::Kind::directive &&
           code_only(piece->text).find(directive) != std::string::npos;
  };
  for (Piece& piece : pieces) {
    if (!piece.is_kept) continue;
    if (is(&piece, "#endif") && !kept.empty() && is(kept.back(), "#else")) {
      kept.back()->is_kept = false;
      kept.pop_back();
    }
    const bool closes_nothing =
        !kept.empty() &&
        (piece.kind == Piece::Kind::closing ? kept.back()->kind == Piece::Kind::opening
                                            : is(&piece, "#endif") && is(kept.back(), "#if"));
    if (closes_nothing) {
      piece.is_kept = kept.back()->is_kept = false;
      kept.pop_back();
    } else {
      kept.push_back(&piece);
    }
  }
}

}  // namespace

Identifiers identifiers_in(std::string_view source) {
  Identifiers found;
  std::string word;
  for (const char c : code_only(source) + ' ') {
    if (is_word(c)) {
      word += c;
    } else if (!word.empty()) {
      found.insert(std::exchange(word, ""));
    }
  }
  return found;
}

std::string pruned(const std::string& source, Identifiers wanted, const std::string& opened) {
  std::vector<Piece> pieces = Splitter(source, opened).split();
  const auto is_wanted = [&](const std::string& name) { return wanted.contains(name); };
  for (bool grew = true; std::exchange(grew, false);) {
    for (Piece& piece : pieces) {
      if (piece.is_kept || (!piece.names.empty() && std::ranges::none_of(piece.names, is_wanted)))
        continue;
      piece.is_kept = grew = true;
      if (piece.text.find("#include") == std::string::npos || piece.kind != Piece::Kind::directive)
        wanted.merge(identifiers_in(piece.text));
    }
  }
  drop_empty_blocks(pieces);
  std::string text;
  for (const Piece& piece : pieces) text += piece.is_kept ? piece.text : file_marks(piece.text);
  return text;
}

std::string tidied(const std::string& source) {
  std::string text;
  std::set<std::string> included;
  std::istringstream lines(source);
  int depth = 0;
  for (std::string line; std::getline(lines, line);) {
    depth += line.starts_with("#if") - line.starts_with("#endif");
    if (line.starts_with("#include <") &&
        (depth == 0 ? !included.insert(line).second : included.contains(line)))
      continue;
    if (!line.empty() || !(text.empty() || text.ends_with("\n\n"))) text += line + '\n';
  }
  return text;
}

}  // namespace wavefuzz
