#include "analyzer/python/http_clients.h"

#include <algorithm>
#include <array>

#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

constexpr std::string_view kVerbs = "delete get head options patch post put";

struct Row {
  std::string_view owners;
  std::string_view members;
  RequestForm form;
};

constexpr auto kRows = std::to_array<Row>({
    {"httpx requests requests.api", kVerbs, RequestForm::verb},
    {"aiohttp httpx requests requests.api urllib3", "request", RequestForm::method_first},
    {"httpx", "stream", RequestForm::method_first},
    {"urllib.request", "urlopen", RequestForm::urlopen},
    {"urllib.request", "urlretrieve", RequestForm::urlretrieve},
    {"urllib.request", "Request", RequestForm::description},
    {"pandas",
     "ExcelFile read_csv read_excel read_feather read_fwf read_html read_json read_orc "
     "read_parquet read_pickle read_sas read_stata read_table read_xml",
     RequestForm::reader},
    {"numpy", "genfromtxt loadtxt", RequestForm::reader},
});

}  // namespace

std::optional<RequestForm> request_form_of(std::string_view function) {
  const std::string_view owner = function.substr(0, function.rfind('.'));
  for (const Row& row : kRows) {
    if (is_one_of(owner, row.owners) && is_one_of(last_part(function), row.members))
      return row.form;
  }
  return std::nullopt;
}

bool makes_http_client(std::string_view callee) {
  return is_one_of(callee,
                   "aiohttp.ClientSession httpx.AsyncClient httpx.Client requests.Session "
                   "requests.session requests.sessions.Session urllib3.PoolManager");
}

std::optional<RequestForm> request_form_of_method(std::string_view method) {
  if (is_one_of(method, kVerbs)) return RequestForm::verb;
  if (is_one_of(method, "request stream urlopen")) return RequestForm::method_first;
  return std::nullopt;
}

bool is_diverted(const Tree& tree, NodeId call) {
  return std::ranges::any_of(tree.children(call), [&](NodeId argument) {
    return tree.kind(argument) == Kind::keyword &&
           is_one_of(tree.text(argument), "app connector mounts proxies proxy transport");
  });
}

bool fakes_requests(std::string_view imported) {
  return imported.starts_with("unittest.mock") ||
         is_one_of(first_part(imported), "aioresponses mock requests_mock responses respx vcr");
}

}  // namespace importgate::python
