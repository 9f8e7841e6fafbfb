// HTTP requests whose host and port constants prove.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/network/url_start.h"
#include "analyzer/python/facts/scan.h"
#include "analyzer/python/http_clients.h"
#include "analyzer/python/words.h"
#include "analyzer/request_facts.h"

namespace importgate::python {
namespace {

constexpr std::string_view kReaderKeywords =
    "filepath_or_buffer fname io path path_or_buf path_or_buffer";

// The expression that alone gives the name its value, or kNone.
NodeId assigned_value(const Model& model, NodeId name) {
  const NodeId definition = model.bindings.definition(name);
  if (definition == kNone || model.tampering.globals || model.tampering.locals ||
      model.bindings.star_may_replace(name)) {
    return kNone;
  }
  if (model.tree.kind(definition) == Kind::augment) return definition;
  return model.tree.kind(definition) == Kind::assign ? model.tree.child(definition, 1) : kNone;
}

// For `pattern % values` and `pattern.format(...)`: the text before the first field.
std::vector<std::string_view> start_of_pattern(Model& model, NodeId id) {
  const Tree& tree = model.tree;
  const bool is_percent = tree.kind(id) == Kind::binary && tree.text(id) == "%";
  const NodeId first = tree.child(id, 0);
  const bool is_format = tree.kind(id) == Kind::call && tree.kind(first) == Kind::attribute &&
                         tree.text(first) == "format";
  if (!is_percent && !is_format) return {};
  Strings patterns = model.constant_folder.strings(is_percent ? first : tree.child(first, 0));
  for (std::string_view& text : patterns.all)
    text = text.substr(0, text.find(is_percent ? '%' : '{'));
  return patterns.all;
}

std::vector<Endpoint> endpoints_of(Model& model, NodeId url) {
  const Tree& tree = model.tree;
  const auto read = [&](NodeId id, UrlStart& start, std::vector<NodeId>& pieces) {
    if (id == kNone) return false;
    const Kind kind = tree.kind(id);
    const bool is_sum = (kind == Kind::binary || kind == Kind::augment) && tree.text(id) == "+";
    if (const Strings texts = model.constant_folder.strings(id); texts.known()) {
      start.append(texts.all);
    } else if (kind == Kind::joined || is_sum) {
      const auto parts = tree.children(id).first(
          std::min<std::size_t>(tree[id].child_count, kMaxUrlSteps));  // no more can be reached
      pieces.insert(pieces.end(), parts.rbegin(), parts.rend());
    } else if (kind == Kind::field && tree.text(id).empty()) {
      pieces.push_back(tree.child(id, 0));
    } else if (kind == Kind::name) {
      pieces.push_back(assigned_value(model, id));
    } else {
      if (const auto starts = start_of_pattern(model, id); !starts.empty()) start.append(starts);
      return false;
    }
    return true;
  };
  return endpoints_of_expression(url, read);
}

class RequestFinder {
 public:
  explicit RequestFinder(Scan& scan) : scan_(scan), model_(scan.model), tree_(scan.tree) {
    for (NodeId id = 0; id < tree_.size(); ++id) {
      sets_methods_ |= tree_.kind(id) == Kind::attribute &&
                       model_.scopes.place(id).role != Role::read &&
                       is_one_of(tree_.text(id), "get_method method");
    }
  }

  void consider(const Use& use) {
    const std::string_view name = scan_.flow.name_of(use.referent);
    const NodeId parent = tree_.parent(use.node);
    if (use.referent.shape == Shape::named && use.kind == UseKind::called) {
      if (const auto form = request_form_of(name)) add(parent, *form, name, use.referent);
    } else if (use.referent.shape == Shape::client && tree_.kind(parent) == Kind::attribute &&
               model_.is_called(parent)) {
      if (const auto form = request_form_of_method(tree_.text(parent))) {
        add(tree_.parent(parent), *form, fmt::format("{}.{}", name, tree_.text(parent)),
            use.referent);
      }
    }
  }

 private:
  void add(NodeId call, RequestForm form, std::string_view via, const Referent& callee) {
    if (spent_++ >= kMaxRequests || is_diverted(tree_, call)) return;
    const NodeId url = url_of(call, form);
    const std::vector<Endpoint> endpoints = endpoints_of(model_, url);
    if (endpoints.empty()) return;
    spent_ += endpoints.size();
    const std::string method = method_of(call, form, via);
    const Kind binder = tree_.kind(model_.bindings.definition(url));
    for (const std::string& name :
         request_names(endpoints, binder == Kind::for_loop || binder == Kind::for_clause)) {
      scan_.add(url, {.kind = FactKind::request,
                      .name = name,
                      .via = via,
                      .provenance = callee.provenance,
                      .method = method});
    }
  }

  NodeId url_of(NodeId call, RequestForm form) const {
    if (form != RequestForm::reader)
      return tree_.argument(call, form == RequestForm::method_first ? 1 : 0, "url");
    for (const std::string_view keyword : split(kReaderKeywords)) {
      if (const NodeId found = tree_.argument(call, 0, keyword); found != kNone) return found;
    }
    return kNone;
  }

  std::string method_of(NodeId call, RequestForm form, std::string_view via) {
    switch (form) {
      case RequestForm::verb:
        return request_method(last_part(via));
      case RequestForm::method_first:
        return written_method(tree_.argument(call, 0, "method"));
      case RequestForm::urlopen:
        return method_for_body(tree_.argument(call, 1, "data"));
      case RequestForm::urlretrieve:
        return method_for_body(tree_.argument(call, 3, "data"));
      case RequestForm::description:
        return described_method(call);
      case RequestForm::reader:
        break;
    }
    return "GET";
  }

  std::string written_method(NodeId id) {
    const Strings texts = model_.constant_folder.strings(id);
    return texts.all.size() == 1 ? request_method(texts.all.front()) : "";
  }

  // urllib posts any body but None.
  std::string method_for_body(NodeId body) const {
    if (body == kNone) return "GET";
    if (tree_.kind(body) == Kind::name) body = assigned_value(model_, body);
    const bool is_encoded = tree_.kind(body) == Kind::call &&
                            tree_.kind(tree_.child(body, 0)) == Kind::attribute &&
                            tree_.text(tree_.child(body, 0)) == "encode";
    return is_encoded || tree_.kind(body) == Kind::bytes ? "POST" : "";
  }

  std::string described_method(NodeId call) {
    if (sets_methods_) return {};
    if (const NodeId method = tree_.argument(call, 5, "method"); method != kNone)
      return written_method(method);
    // Without a body, it may yet be given one.
    const NodeId body = tree_.argument(call, 1, "data");
    return body == kNone ? "" : method_for_body(body);
  }

  Scan& scan_;
  Model& model_;
  const Tree& tree_;
  bool sets_methods_ = false;  // as in `request.method = "PUT"`
  std::size_t spent_ = 0;
};

}  // namespace

void find_requests(Scan& scan) {
  if (std::ranges::any_of(scan.facts.all(), [](const Fact& fact) {
        return fact.kind == FactKind::import && fakes_requests(fact.name);
      })) {
    return;
  }
  RequestFinder finder(scan);
  for (const Use& use : scan.flow.uses()) finder.consider(use);
}

}  // namespace importgate::python
