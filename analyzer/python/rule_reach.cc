// Attribute chains that start at a module, and modules that go out of sight.
#include <fmt/core.h>

#include "analyzer/python/module_table.h"
#include "analyzer/python/rules.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

// `random._os` is judged as `os`, but a policy may also deny it by that very spelling.
void add_other_spelling(Scan& scan, const Sighting& sighting) {
  const NodeId chain = scan.tree.parent(sighting.node);
  const std::string_view owner = scan.flow.name_of(sighting.referent);
  if (!exposed_by(owner, scan.tree.text(chain))) return;
  scan.add(chain, {.kind = FactKind::mention,
                   .name = fmt::format("{}.{}", owner, scan.tree.text(chain)),
                   .grounds = sighting.referent.grounds});
}

FactKind kind_of(const Scan& scan, const Sighting& sighting) {
  if (sighting.fate == Fate::followed || sighting.fate == Fate::inspected) return FactKind::hold;
  const bool released =
      sighting.fate == Fate::escaped && scan.flow.may_be_module(sighting.referent);
  return released ? FactKind::release : FactKind::use;
}

}  // namespace

void find_reach(Scan& scan) {
  for (const Sighting& sighting : scan.flow.sightings()) {
    if (sighting.referent.shape != Shape::named) continue;
    if (sighting.fate == Fate::extended) {
      add_other_spelling(scan, sighting);
      continue;
    }
    const std::string_view name = scan.flow.name_of(sighting.referent);
    // The script's own module is no import when sys.modules or an import hands it back.
    if (first_part(name) == "__main__") continue;
    const FactKind kind = kind_of(scan, sighting);
    const Kind syntax = scan.tree.kind(sighting.node);
    const bool is_import =
        syntax == Kind::import || syntax == Kind::import_as || syntax == Kind::member;
    if (is_import && kind == FactKind::hold) continue;
    scan.add(sighting.node, {.kind = kind,
                             .name = name,
                             .grounds = sighting.referent.grounds,
                             .tentative = !sighting.referent.imported});
  }
}

}  // namespace importgate::python
