"""What generated scripts are made of. A theme is one kind of value that variables carry."""

from dataclasses import dataclass

# Each template has $ for its one blank.
MODULE_NAMES = [
    "'$'",
    "'$'",
    "'' + '$'",
    "'%s' % '$'",
    "'{}'.format('$')",
    "f'{\"$\"}'",
    "'-$'[1:]",
    "'$'[::-1][::-1]",
    "''.join(list('$'))",
    "''.join(reversed('$'[::-1]))",
    "' $ '.strip()",
    "'$'.upper().lower()",
    "'x$'.replace('x', '')",
    "'x,$'.split(',')[-1]",
    "'x$'.removeprefix('x')",
    "b'$'.decode()",
    "{'k': '$'}['k']",
    "('math', '$')[1]",
    "str('$' * 1)",
    "'' or '$'",
]
IMPORT_FUNCTIONS = [
    "__import__",
    "__import__",
    "importlib.import_module",
    "importlib.__import__",
    "builtins.__import__",
    "pkgutil.resolve_name",
]
IMPORT_STATEMENTS = [
    "import $",
    "import math, $ as m",
    "from $ import thing",
    "from $ import (\tthing as m,)",
    "pass; import  $",
    "exec('import $')",
    "eval(\"exec('from $ import *')\")",
    "f'{__import__(\"$\")!r:>9}'",
    "__import__(name='$')",
    "importlib.import_module('$', package=None)",
]
# A part of a package, in each way that loads one.
PART_STATEMENTS = [
    "import parcel.$",
    "import parcel.$ as m",
    "from parcel import $",
    "from parcel.$ import thing",
    "__import__('parcel', fromlist=['$'])",
    "__import__('parcel', None, None, ('public', '$'))",
    "__import__('$', {'__package__': 'parcel'}, level=1)",
    "importlib.import_module('.$', 'parcel')",
    "pkgutil.resolve_name('parcel.$:thing')",
]
ROUTES_TO_IMPORT = [
    "getattr(builtins, '__imp' + 'ort__')",
    "getattr(importlib, 'import_module')",
    "vars(builtins)['__import__']",
    "builtins.__dict__['__import__']",
    "__builtins__.__import__",
    "globals()['__builtins__'].__import__",
    "print.__self__.__import__",
    "(lambda: 0).__globals__['__builtins__'].__import__",
    "getattr(lambda: 0, '__globals__')['__builtins__'].__import__",
    "sys._getframe().f_builtins['__import__']",
    "(_ for _ in '').gi_frame.f_builtins['__import__']",
    "sys.modules['importlib'].import_module",
    "sys.modules.get('builtins').__import__",
    "operator.attrgetter('__import__')(builtins)",
    "eval('__import__')",
    "[__import__][0]",
    "(lambda: __import__)()",
    "__import__.__call__",
]
ROUTES_TO_OS = [
    "os",
    "os",
    "random._os",
    "os.path.os",
    "getattr(random, '_os')",
    "vars(random)['_os']",
    "random.__dict__['_os']",
    "sys.modules['os']",
    "__import__('os.path')",
    "importlib.import_module('random')._os",
    "[random][0]._os",
    "(lambda m: m._os)(random)",
    "random.Random.seed.__globals__['_os']",
    "globals()['os']",
]


def fill(templates, *words):
    return [template.replace("$", word) for template in templates for word in words]


@dataclass(frozen=True)
class Theme:
    harmless: list  # expressions
    harmful: list  # expressions whose use reaches what is denied
    uses: list  # expressions, with $ for a variable
    harmless_statements: tuple = ()  # with $ for a variable
    harmful_statements: tuple = ()
    variables: tuple = ("x", "y")
    chance_of_first_binding: float = 1.0


THEMES = {
    "names": Theme(
        harmless=fill(MODULE_NAMES, "math"),
        harmful=[
            *fill(MODULE_NAMES, "canary"),
            r"'\x63\141n\u0061ry'",
            r"'\N{LATIN SMALL LETTER C}anary'",
            "chr(99) + 'ana' 'ry'",
        ],
        uses=[f"{function}($)" for function in IMPORT_FUNCTIONS] + ["exec('import ' + $)"],
        harmless_statements=("$ += ''",),
        harmful_statements=(
            "from carrier import *",
            "from carrier import $",
            "$ = 'can'; $ += 'ary'",
        ),
    ),
    "lists": Theme(
        harmless=["['math']", "['math', 'plain']", "'math plain'.split()", "list(('math',))"],
        harmful=["['math', 'canary']", "['math'] + ['canary']", "[*['canary']]"],
        uses=["[__import__(k) for k in $]", "__import__($[-1])", "__import__(''.join($[-1:]))"],
        harmless_statements=("len($)",),
        harmful_statements=(
            "$.append('canary')",
            "$[-1] = 'canary'",
            "$ += ['canary']",
            "z = $; z.append('canary')",
            "z = $; z += ['canary']",
            "list.append($, 'canary')",
            "[$][0].append('canary')",
            "(lambda z: z.append('canary'))($)",
            "globals()['$'].append('canary')",
        ),
    ),
    "modules": Theme(
        harmless=["plain", "__import__('plain')"],
        harmful=ROUTES_TO_OS,
        uses=["$.getppid()", "$.getppid()", "getattr($, 'getp' + 'pid')()"],
        harmless_statements=("import plain as $",),
        harmful_statements=(
            "import os as $",
            "import posix as $",
            "from random import _os as $",
            "from os import *; getppid()",
        ),
    ),
    "functions": Theme(
        harmless=["str", "len", "(lambda name: 0)"],
        harmful=IMPORT_FUNCTIONS * 3 + ROUTES_TO_IMPORT,
        uses=["$('canary')", "$('canary')", "$(*['canary'])", "list(map($, ['canary']))"],
        harmless_statements=("def $(name): pass",),
        harmful_statements=(
            "from importlib import import_module as $",
            "from importlib import *; $ = import_module",
        ),
    ),
    "texts": Theme(
        harmless=["'1 + 1'", "'__import__(\"math\")'", "'\"import canary\"'", "b'1 # canary'"],
        harmful=[
            "'__import__(\"canary\")'",
            "'exec(\"import %s\")' % 'canary'",
            "b'__import__(\"canary\")'",
            r"'# remark\r__import__(\"canary\")'",
            r"b'# coding: utf-7\n#+AAo-__import__(\"canary\")'",
        ],
        uses=["exec($)", "eval($)", "exec(compile($, 'text', 'exec'))", "builtins.eval($, {})"],
    ),
    # The script's own `eval` hides the built-in only where, and while, it is bound.
    "shadows": Theme(
        harmless=["str"],
        harmful=["builtins.eval"],
        uses=["$('__import__(\"canary\")')"],
        harmless_statements=("def $(text): pass",),
        harmful_statements=("globals().pop('$', 0)",),
        variables=("eval",),
        chance_of_first_binding=0.4,
    ),
    "statements": Theme(
        harmless=["0"],
        harmful=["__import__('canary')"],
        uses=["$"],
        harmless_statements=(*fill(IMPORT_STATEMENTS, "plain"), *fill(PART_STATEMENTS, "public")),
        harmful_statements=(
            *fill(IMPORT_STATEMENTS, "canary", "\N{FULLWIDTH LATIN SMALL LETTER C}anary"),
            *fill(PART_STATEMENTS, "secret"),
            "from parcel import *",
            "from \N{FULLWIDTH LATIN SMALL LETTER P}arcel . secret import thing",
        ),
    ),
}
