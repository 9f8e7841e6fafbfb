#include "analyzer/javascript/requests.h"

#include <algorithm>
#include <map>

#include "analyzer/javascript/names.h"
#include "analyzer/network/url_start.h"
#include "analyzer/request_facts.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

constexpr std::string_view kFetches = ":fetch node-fetch undici/fetch";
constexpr std::string_view kNodeClients = "http/get http/request https/get https/request";
constexpr std::string_view kAxiosVerbs =
    "axios/delete axios/get axios/head axios/options axios/patch axios/post axios/put";
// With one of these options, a request may go elsewhere than to its host.
constexpr std::string_view kDivertingOptions =
    "adapter agent createConnection defaultPort dispatcher href lookup proxy socketPath";
// Past this many entries of an object, or uses of a variable, it is not looked into.
constexpr std::size_t kMostLookedAt = 64;

// The values of an object's entries, by key.
using Options = std::map<std::string_view, NodeId>;

NodeId option(const Options& options, std::string_view key) {
  const auto found = options.find(key);
  return found == options.end() ? kNoNode : found->second;
}

class RequestFinder {
 public:
  RequestFinder(const Tree& tree, const Scopes& scopes, ConstantFolder& constant_folder,
                Facts& facts)
      : tree_(tree), scopes_(scopes), constant_folder_(constant_folder), facts_(facts) {
    for (NodeId id = 0; id < tree.size(); ++id) {
      replaces_fetch_ |= scopes.access(id) == Access::assign &&
                         (scopes.global_name(id) == "fetch" || tree.property_of(id) == "fetch");
    }
  }

  void consider(const RequestCall& call) {
    if (spent_++ >= kMaxRequests || (replaces_fetch_ && call.callee == ":fetch")) return;
    std::vector<NodeId> arguments = tree_.arguments_of(call.node);
    arguments.resize(3, kNoNode);
    const bool is_node = is_one_of(call.callee, kNodeClients);
    if (const auto options = is_node ? options_in(arguments[0]) : std::nullopt) {
      if (is_diverted(*options)) return;
      return add(call, arguments[0], endpoints_of(*options, call.callee), method_of(*options));
    }
    const bool has_body = is_one_of(call.callee, "axios/patch axios/post axios/put");
    const std::optional<Options> options = options_in(arguments[has_body ? 2 : 1]);
    if (options && is_diverted(*options)) return;
    // The options of Node's own clients win over the URL.
    if (is_node && (!options || options->contains("host") || options->contains("hostname") ||
                    options->contains("port"))) {
      return;
    }
    std::string method = options ? method_of(*options) : "";
    if (is_one_of(call.callee, kAxiosVerbs))
      method = request_method(call.callee.substr(call.callee.find('/') + 1));
    add(call, arguments[0], endpoints_of(arguments[0]), method);
  }

 private:
  void add(const RequestCall& call, NodeId url, const std::vector<Endpoint>& endpoints,
           std::string_view method) {
    spent_ += endpoints.size();
    const std::string via = display_name(call.callee);
    for (const std::string& name : request_names(endpoints, is_loop_variable(url))) {
      facts_.add({.kind = FactKind::request,
                  .span = tree_[url].span,
                  .name = name,
                  .via = via,
                  .provenance = call.provenance,
                  .method = method});
    }
  }

  // Null unless one write gives the name its value.
  const Variable* fixed_variable(NodeId id) const {
    const Variable* variable = constant_folder_.trusted_variable(id);
    return variable != nullptr && variable->writes.size() == 1 ? variable : nullptr;
  }

  // Constants prove the values of a parameter only where it is a loop's.
  bool is_loop_variable(NodeId id) const {
    const Variable* variable = fixed_variable(id);
    return variable != nullptr && (variable->declared == Access::parameter ||
                                   tree_.parent(variable->writes.front()).kind == Kind::for_each);
  }

  // Whether no use of the variable can change where the URL or options in it lead.
  bool is_left_alone(const Variable& variable) const {
    return !variable.is_exposed && variable.reads.size() <= kMostLookedAt &&
           std::ranges::all_of(variable.reads, [&](NodeId read) {
             const NodeId parent = tree_[read].parent;
             if (tree_[parent].kind == Kind::arguments) return is_request(tree_[parent].parent);
             return tree_[parent].kind == Kind::substitution ||
                    is_one_of(tree_.property_of(parent),
                              "body hash headers path pathname search searchParams toString");
           });
  }

  bool is_request(NodeId call) const {
    const NodeId callee = tree_.child(call, Field::callee);
    return is_one_of(tree_.is_access(callee) ? tree_.property_of(callee) : tree_[callee].text,
                     "fetch get request");
  }

  // What a name surely stands for, or kNoNode. Any other node stands for itself.
  NodeId value_of(NodeId id) const {
    if (tree_[id].kind != Kind::identifier) return id;
    const Variable* variable = fixed_variable(id);
    if (variable == nullptr || variable->declared == Access::parameter) return kNoNode;
    const NodeId value = scopes_.value_written(variable->writes.front());
    const bool is_mutable =
        tree_[value].kind == Kind::object || tree_[value].kind == Kind::construction;
    return is_mutable && !is_left_alone(*variable) ? kNoNode : value;
  }

  // Nothing unless every key is known. A callback, or no argument, gives no options.
  std::optional<Options> options_in(NodeId argument) const {
    const NodeId id = value_of(argument);
    if (argument == kNoNode || tree_.is_function(id)) return Options();
    if (tree_[id].kind != Kind::object) return std::nullopt;
    Options options;
    std::size_t count = 0;
    for (NodeId entry = tree_.first_child(id); entry != kNoNode;
         entry = tree_.next_sibling(entry)) {
      const bool is_pair = tree_[entry].kind == Kind::pair;
      const Node& key = tree_[is_pair ? tree_.first_child(entry) : entry];
      const bool is_plain =
          key.kind == Kind::property || key.kind == Kind::string || key.kind == Kind::identifier;
      if (!is_plain || ++count > kMostLookedAt) return std::nullopt;
      options[key.text] = is_pair ? tree_.child(entry, Field::value) : entry;
    }
    return options;
  }

  static bool is_diverted(const Options& options) {
    return std::ranges::any_of(
        options, [](const auto& entry) { return is_one_of(entry.first, kDivertingOptions); });
  }

  // Empty unless it has just one value.
  std::string_view only_text(NodeId id) {
    const Constants& values = constant_folder_.fold(id);
    if (!values || values->size() != 1 || values->front().type == Constant::Type::nullish)
      return {};
    return values->front().text;
  }

  std::string method_of(const Options& options) {
    const NodeId method = option(options, "method");
    return method == kNoNode ? "GET" : request_method(only_text(method));
  }

  std::vector<Endpoint> endpoints_of(const Options& options, std::string_view callee) {
    const std::string_view host =
        only_text(option(options, options.contains("hostname") ? "hostname" : "host"));
    const NodeId port = option(options, "port");
    const std::string_view usual_port = callee.starts_with("https") ? "443" : "80";
    const auto endpoint = Endpoint::parse(
        std::string(host) + ':' + std::string(port == kNoNode ? usual_port : only_text(port)), 0);
    return endpoint ? std::vector{*endpoint} : std::vector<Endpoint>();
  }

  std::vector<Endpoint> endpoints_of(NodeId url) {
    const auto read = [&](NodeId id, UrlStart& start, std::vector<NodeId>& pieces) {
      const Node& node = tree_[id];
      if (const Constants& values = constant_folder_.fold(id)) {
        std::vector<std::string_view> texts;
        for (const Constant& value : *values) texts.emplace_back(value.text);
        start.append(texts);
      } else if (node.kind == Kind::template_string || node.kind == Kind::substitution ||
                 is_concatenation(id)) {
        std::vector<NodeId> parts;
        for (NodeId part = tree_.first_child(id); part != kNoNode && parts.size() < kMaxUrlSteps;
             part = tree_.next_sibling(part)) {
          parts.push_back(part);
        }
        pieces.insert(pieces.end(), parts.rbegin(), parts.rend());
      } else if (node.kind == Kind::identifier) {
        pieces.push_back(value_of(id));
      } else {
        return false;
      }
      return true;
    };
    return endpoints_of_expression(without_url_class(url), read);
  }

  // Not so `port + 1`.
  bool is_concatenation(NodeId id) {
    if (tree_[id].kind != Kind::binary || tree_[id].text != "+") return false;
    const Constants& left = constant_folder_.fold(tree_.first_child(id));
    return !left || std::ranges::all_of(*left, [](const Constant& value) {
      return value.type == Constant::Type::string;
    });
  }

  // The text in `new URL(text)`. With a base too, only an absolute text has a host of its own.
  NodeId without_url_class(NodeId url) const {
    const NodeId value = value_of(url);
    const bool is_wrapped = tree_[value].kind == Kind::construction &&
                            scopes_.global_name(tree_.first_child(value)) == "URL";
    return is_wrapped ? tree_.first_child(tree_.child(value, Field::arguments)) : url;
  }

  const Tree& tree_;
  const Scopes& scopes_;
  ConstantFolder& constant_folder_;
  Facts& facts_;
  bool replaces_fetch_ = false;  // as a test does
  std::size_t spent_ = 0;
};

}  // namespace

bool makes_request(std::string_view callee) {
  return is_one_of(callee, kFetches) || is_one_of(callee, kNodeClients) ||
         is_one_of(callee, kAxiosVerbs);
}

void find_requests(const Tree& tree, const Scopes& scopes, ConstantFolder& constant_folder,
                   std::span<const RequestCall> calls, Facts& facts) {
  RequestFinder finder(tree, scopes, constant_folder, facts);
  for (const RequestCall& call : calls) finder.consider(call);
}

}  // namespace importgate::javascript
