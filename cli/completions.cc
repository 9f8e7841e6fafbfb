// Shell completions, written from the definitions of the commands themselves.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/load_settings.h"
#include "analyzer/words.h"
#include "cli/command.h"
#include "cli/output.h"

namespace importgate::cli {
namespace {

constexpr int kErrorStatus = 2;

// What an option or a positional argument takes.
struct Values {
  // With a space before each.
  std::string words;
  bool files = false;
};

struct Flag {
  std::string name;
  std::string help;
  std::optional<Values> values;
};

// The completions of one command.
struct Page {
  // "/policy/lint", or "" for the program itself.
  std::string path;
  std::vector<Flag> flags;
  std::vector<Flag> commands;
  Values positional;
};

void add_values(const OptionDescription& option, Values& values) {
  const std::string& type = option.type_name;
  std::string choices;
  if (const std::size_t brace = type.find('{'); brace != std::string::npos) {
    choices = type.substr(brace + 1, type.find('}') - brace - 1);
  } else if (type.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos) {
    choices = type.substr(0, type.find(':'));
  } else if (type.starts_with("NAME|FILE") && values.words.empty()) {
    for (const std::string_view name : built_in_policies()) choices.append(name).append(",");
  }
  std::ranges::replace(choices, '|', ',');
  for (const std::string_view word : split(choices, ',')) {
    if (!word.empty()) values.words.append(" ").append(word);
  }
  for (const char* kind : {"FILE", "PATH", "DIR"})
    values.files |= type.find(kind) != std::string::npos;
}

std::vector<Page> pages_of(Parser program) {
  std::vector<Parser> parsers{program};
  std::vector<Page> pages(1);
  for (std::size_t i = 0; i < parsers.size(); ++i) {
    for (const OptionDescription& option : parsers[i].describe_options()) {
      if (option.is_positional) add_values(option, pages[i].positional);
      for (const std::string& name : option.long_names) {
        Flag& flag = pages[i].flags.emplace_back(Flag{"--" + name, option.help});
        if (option.takes_value) add_values(option, flag.values.emplace());
      }
    }
    for (const Parser command : parsers[i].commands()) {
      pages[i].commands.push_back({command.name(), command.help()});
      parsers.push_back(command);
      pages.push_back({pages[i].path + "/" + command.name()});
    }
  }
  return pages;
}

std::string names_of(const std::vector<Flag>& flags) {
  std::string names;
  for (const Flag& flag : flags) names += " " + flag.name;
  return names;
}

// The patterns of a `case` that match every command's path.
std::string paths_of(const std::vector<Page>& pages, const std::string& separator) {
  std::string paths;
  for (const Page& page : pages) {
    if (!page.path.empty()) paths += (paths.empty() ? "" : separator) + page.path;
  }
  return paths;
}

// For bash and zsh: sets `offers` and `files`, given the `page`, and the `previous` and `current`
// words.
std::string choose_offers(const std::vector<Page>& pages) {
  const auto offer = [](const std::string& pattern, const Values& values) {
    return "    " + pattern + ") offers='" + values.words + "' files=" + (values.files ? "1" : "") +
           " ;;\n";
  };
  std::string text = "  case \"$page $previous $current\" in\n";
  for (const Page& page : pages) {
    for (const Flag& flag : page.flags) {
      if (flag.values) text += offer("'" + page.path + " " + flag.name + " '*", *flag.values);
    }
    text += offer("'" + page.path + " '*' -'*", {names_of(page.flags)});
    text += offer("'" + page.path + " '*",
                  {names_of(page.commands) + page.positional.words, page.positional.files});
  }
  return text + "  esac\n";
}

std::string find_page(const std::vector<Page>& pages, const std::string& earlier_words) {
  return "  for word in " + earlier_words + "; do\n    case \"$page/$word\" in " +
         paths_of(pages, "|") + ") page=$page/$word ;; esac\n  done\n";
}

std::string for_bash(const std::vector<Page>& pages) {
  return R"sh(_importgate() {
  local page= offers= files= word current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
  # Bash splits --format=json at the sign.
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
)sh" + find_page(pages, "\"${COMP_WORDS[@]:1:COMP_CWORD-1}\"") +
         choose_offers(pages) +
         R"sh(  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    compgen -W "$offers" -- "$current"
    [[ -n $files ]] && compgen -f -- "$current"
  )
  [[ -z $files ]] || compopt -o filenames 2>/dev/null
  return 0
}
complete -F _importgate importgate
)sh";
}

std::string for_zsh(const std::vector<Page>& pages) {
  return R"sh(#compdef importgate
_importgate() {
  local page= offers= files= word previous=${words[CURRENT-1]}
  if [[ $PREFIX == --*=* ]]; then
    previous=${PREFIX%%=*}
    compset -P 1 '*='
  fi
  local current=$PREFIX
)sh" + find_page(pages, "\"${(@)words[2,CURRENT-1]}\"") +
         choose_offers(pages) +
         R"sh(  compadd -- ${=offers}
  [[ -z $files ]] || _files
  (( compstate[nmatches] ))
}
if [[ $funcstack[1] == _importgate ]]; then _importgate "$@"; else compdef _importgate importgate; fi
)sh";
}

std::string fish_quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text)
    quoted.append(letter == '\'' || letter == '\\' ? "\\" : "").push_back(letter);
  return quoted + "'";
}

std::string for_fish(const std::vector<Page>& pages) {
  std::string text = R"sh(function __importgate_at
    set -l page ''
    for word in (commandline -opc)[2..-1]
        contains -- "$page/$word" )sh" +
                     paths_of(pages, " ") + R"sh(; and set page "$page/$word"
    end
    test "$page" = "$argv[1]"
end
complete -c importgate -f
)sh";
  const auto offer = [](const Values& values) {
    return (values.files ? " -F -a " : " -f -a ") + fish_quoted(values.words);
  };
  for (const Page& page : pages) {
    const std::string start = "complete -c importgate -n '__importgate_at " + page.path + "'";
    for (const Flag& command : page.commands)
      text += start + " -a " + command.name + " -d " + fish_quoted(command.help) + '\n';
    for (const Flag& flag : page.flags) {
      text += start + " -l " + flag.name.substr(2) +
              (flag.values ? " -r" + offer(*flag.values) : "") + " -d " + fish_quoted(flag.help) +
              '\n';
    }
    // Otherwise fish would offer files for every option's value too.
    const std::string positional =
        "complete -c importgate -n '__importgate_at " + page.path + "' -a ";
    if (!page.positional.words.empty())
      text += positional + fish_quoted(page.positional.words) + '\n';
    if (page.positional.files) text += positional + "'(__fish_complete_path (commandline -ct))'\n";
  }
  return text;
}

}  // namespace

Command add_completions(Parser program) {
  auto shell = std::make_shared<std::string>();
  Parser parser = program.add_command("completions", "Print a shell's completion script");
  parser.add_option("shell", *shell, "Whose script to print")
      .required()
      .one_of({"bash", "zsh", "fish"});
  parser.set_footer("For bash, add to ~/.bashrc: source <(importgate completions bash)");
  return {parser,
          [program, shell] {
            const std::vector<Page> pages = pages_of(program);
            write_stdout(*shell == "bash"  ? for_bash(pages)
                         : *shell == "zsh" ? for_zsh(pages)
                                           : for_fish(pages));
            return 0;
          },
          kErrorStatus};
}

}  // namespace importgate::cli
