"""Writes random scripts that move a theme's values through scopes and control flow."""

import re

LIBRARIES = ["builtins", "contextlib", "importlib", "math", "operator", "os", "pkgutil", "plain"]
LIBRARIES += ["random", "sys"]
DEEPEST_BLOCK = 3

# The blanks: VAR is one variable throughout, and each VALUE, USE, TEST and BODY is drawn afresh.
# QUOTED is a simple statement as a string.
COMMON_STATEMENTS = ["VAR = VALUE", "VAR = VALUE", "USE", "USE", "USE", "FUNC()"]
RARE_STATEMENTS = [
    "del VAR",
    "VAR: int",
    "VAR: int = VALUE",
    "VAR, z = VALUE, 1",
    "*z, VAR = 1, VALUE",
    "VAR = z = VALUE",
    "VAR = VALUE if TEST else VALUE",
    "VAR = TEST and VALUE or VALUE",
    "(VAR := VALUE)",
    "[(VAR := VALUE) for _ in 'a']",
    "[USE for _ in 'a']",
    "[USE for VAR in [VALUE]]",
    "FUNC = lambda: USE",
    "FUNC = lambda VAR=VALUE: USE",
    "FUNC = (USE for _ in 'ab').__next__",
    "exec(QUOTED)",
    "exec(QUOTED)",
    "exec(QUOTED, globals())",
    "exec(QUOTED, {})",
    "globals()['VAR'] = VALUE",
    "globals().update(VAR=VALUE)",
    "locals()['VAR'] = VALUE",
    "sys.modules[__name__].VAR = VALUE",
    "setattr(sys.modules['__main__'], 'VAR', VALUE)",
    "1 / 0",
]
BLOCKS = [
    "if TEST:\nBODY",
    "if TEST:\nBODY\nelse:\nBODY",
    "for _ in 'ab':\nBODY",
    "for _ in 'ab':\nBODY\n if TEST: continue\nBODY",
    "for VAR in (VALUE, VALUE):\nBODY",
    "for VAR in ():\nBODY\nelse:\nBODY",
    "while True:\nBODY\n if TEST: break\nBODY\n break",
    "try:\nBODY\nexcept Exception:\nBODY",
    "try:\nBODY\n 1 / 0\nexcept Exception as VAR:\nBODY",
    "try:\nBODY\nfinally:\nBODY",
    "with contextlib.suppress(Exception):\nBODY",
    "with contextlib.nullcontext(VALUE) as VAR:\nBODY",
    "match VALUE:\n case VAR if TEST: USE",
    "def FUNC():\nBODY",
    "def FUNC():\nBODY\nFUNC()",
    "def FUNC(VAR):\nBODY\nFUNC(VALUE)",
    "def FUNC():\n global VAR\nBODY\nFUNC()",
    "def FUNC():\n VAR = VALUE\n def inner():\n  nonlocal VAR\n  VAR = VALUE\nBODY\n inner()\n USE",
    "def FUNC():\n return VALUE\nVAR = FUNC()",
    "class C:\nBODY",
    "class C:\n VAR = VALUE\n def method(): USE\nC.method()",
]
BLANK = re.compile(r"\b(?:VAR|FUNC|VALUE|USE|TEST|BODY|QUOTED)\b")


class Generator:
    def __init__(self, random, theme):
        self.random = random
        self.theme = theme
        # One harmful part at most, so that a refusal of one cannot hide a miss of another.
        self.harm_left = 1

    def script(self):
        lines = []
        if self.random.random() < self.theme.chance_of_first_binding:
            lines += [
                f"{v} = {self.random.choice(self.theme.harmless)}" for v in self.theme.variables
            ]
        lines += [self.statement(DEEPEST_BLOCK) for _ in range(self.random.randint(1, 4))]
        body = "\n".join([*lines, self.use()])
        needed = [name for name in LIBRARIES if re.search(rf"\b{name}\b", body)]
        return "".join(f"import {name}\n" for name in needed) + "f = g = int\n" + body

    def statement(self, depth):
        variable = self.random.choice(self.theme.variables)
        roll = self.random.random()
        if self.theme.harmful_statements and self.takes_harm(0.1):
            return self.random.choice(self.theme.harmful_statements).replace("$", variable)
        if self.theme.harmless_statements and roll < 0.1:
            return self.random.choice(self.theme.harmless_statements).replace("$", variable)
        if depth > 0 and roll < 0.45:
            return self.expand(self.random.choice(BLOCKS), variable, depth)
        templates = COMMON_STATEMENTS if roll < 0.8 else RARE_STATEMENTS
        return self.expand(self.random.choice(templates), variable, depth)

    def expand(self, template, variable, depth):
        function = self.random.choice("fg")
        fillers = {
            "VAR": lambda: variable,
            "FUNC": lambda: function,
            "VALUE": lambda: f"({self.value()})",
            "USE": self.use,
            "TEST": lambda: self.random.choice(["(__name__ > '')", "(__name__ < '')"]),
            "BODY": lambda: self.body(depth - 1),
            "QUOTED": lambda: repr(self.statement(0)),
        }
        return BLANK.sub(lambda blank: fillers[blank[0]](), template)

    def body(self, depth):
        statements = [self.statement(depth) for _ in range(self.random.randint(1, 2))]
        return "\n".join(" " + line for text in statements for line in text.split("\n"))

    def value(self):
        if self.takes_harm(0.3):
            return self.random.choice(self.theme.harmful)
        is_alias = self.random.random() < 0.25
        return self.random.choice(self.theme.variables if is_alias else self.theme.harmless)

    def use(self):
        variable = self.random.choice(self.theme.variables)
        return self.random.choice(self.theme.uses).replace("$", variable)

    def takes_harm(self, chance):
        if self.harm_left == 0 or self.random.random() >= chance:
            return False
        self.harm_left -= 1
        return True


def encode(random, text):
    """The script as a file's bytes, often in a form that a careless reader would get wrong."""
    form = random.randrange(12)
    if form == 0:
        return text.encode("utf-8-sig")
    if form == 1:
        return re.sub("\n", lambda _: random.choice(["\r", "\r\n", " # remark\r"]), text).encode()
    if form == 2 and text.isascii():
        codec = random.choice(["latin-1", "cp1252", "cp437"])
        return f"# coding: {codec}\nzé = 'é'\n{text}".encode(codec)
    if form == 3:
        return f"\f# \u2028'''\n{text}\n# '''".encode()
    if form == 4:
        return re.sub(r"(?m)^( *)import ", r"\1import \\\n", text).encode()
    return (text + "\n").encode()
