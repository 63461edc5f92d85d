"""The condition parser: the only reader of conditions."""

import re
from typing import NoReturn

from treetrace.model.conditions import (
    ALWAYS,
    MIRRORED,
    MISSING,
    NEVER,
    Condition,
    Formula,
    Literal,
    Subject,
    Term,
    Test,
    all_of,
    any_of,
    negate,
    subject_features,
)
from treetrace.model.errors import TreetraceError
from treetrace.model.limits import MAX_PARENTHESES
from treetrace.model.notation import BARE_NAME, KEYWORDS
from treetrace.model.numbers import UNSIGNED, is_number

_OPERATORS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="} | {name: name for name in MIRRORED}
_MISTYPED = {"=<": "<=", "=>": ">=", "<>": "!=", "=!": "!=", "===": "=", "!==": "!=", "!": "!="}
_QUOTES = "\"'“”„‘’"
_BARE_LITERAL = rf"[^\s,()\[\]<>=!≤≥≠`&|{_QUOTES}][^\s,()\[\]<>=!≤≥≠`\"“”]*+"
_QUOTED_LITERAL = r"""\"(?:[^"]++|"")*+"|'(?:[^']++|'')*+'|[“„][^“”]*+[”“]|‘[^’]*+’"""
_ORDERING = r"(?:<=?|>=?|≤|≥)"
_QUOTED_NAME = r"`(?:[^`]++|``)*+`"

_SIMPLE_TEST = re.compile(rf"({BARE_NAME}) (<=?|>=?) (-?[0-9][0-9.]*)")
_SPACE = re.compile(r"\s*")
_WORD = re.compile(BARE_NAME)
_NAME = re.compile(f"{_QUOTED_NAME}|{BARE_NAME}")
_LITERAL = re.compile(f"{_QUOTED_LITERAL}|{_BARE_LITERAL}")
_OPERATOR = re.compile(r"[<>=!≤≥≠]+")
_SIGN = re.compile(r"[-+−]")
_FACTOR = re.compile(rf"{UNSIGNED}(?=\s*\*)")
_TRAILING_FACTOR = re.compile(UNSIGNED)
# A literal comes first in `0 <= x` and `"mid" <= grade`, and in a chain such as `low < grade <= high`.
_LITERAL_FIRST = re.compile(
    rf"(?:{_QUOTED_LITERAL}|[-+−]?[0-9.][0-9.eE+−-]*+)\s*[<>=!≤≥≠]"
    rf"|{_BARE_LITERAL}\s*{_ORDERING}\s*(?:{_QUOTED_NAME}|{BARE_NAME})\s*{_ORDERING}"
)


class ConditionError(TreetraceError):
    """`offset` is where in the condition's text the trouble starts."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


def parse_condition(text: str) -> Condition:
    simple = _SIMPLE_TEST.fullmatch(text)  # nearly every condition of a large tree
    if simple and simple[1].lower() not in KEYWORDS:
        return Test(simple[1], simple[2], (Literal(simple[3]),))
    return _Parser(text).whole()


def plain_minus(text: str) -> str:
    """A number typed with the Unicode minus, as ASCII. Other text is left alone."""
    return ascii_text if "−" in text and is_number(ascii_text := text.replace("−", "-")) else text


class _Parser:
    """Recursive descent. What a token is depends on where it stands: `a-b` is a sum or a level."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.depth = 0
        self.advance(0)

    def whole(self) -> Condition:
        condition = self.alternatives()
        if self.at < len(self.text):
            self.fail_at_leftover()
        return condition

    def alternatives(self) -> Condition:
        parts = [self.conjunction()]
        while self.keyword("or"):
            parts.append(self.conjunction())
        return any_of(parts)

    def conjunction(self) -> Condition:
        parts = [self.negation()]
        while self.keyword("and"):
            parts.append(self.negation())
        return all_of(parts)

    def negation(self) -> Condition:
        negated = False
        while self.keyword("not"):
            negated = not negated
        condition = self.group() if self.symbol("(") else self.test()
        return negate(condition) if negated else condition

    def group(self) -> Condition:
        self.depth += 1
        if self.depth > MAX_PARENTHESES:
            self.fail(f"Parentheses are nested past the limit of {MAX_PARENTHESES}. Flatten the condition.")
        condition = self.alternatives()
        if not self.symbol(")"):
            self.fail_at_leftover()
        self.depth -= 1
        return condition

    def test(self) -> Condition:
        if self.keyword("always"):
            return ALWAYS
        if self.keyword("never"):
            return NEVER
        if _LITERAL_FIRST.match(self.text, self.at):
            return self.chain()
        subject = self.subject()
        if self.keyword("is"):
            return self.missing_test(subject)
        if self.keyword("not"):
            if not self.keyword("in"):
                self.fail('Expected "in" after "not", as in "region not in [North, East]".')
            return Test(subject, "not in", self.literals())
        if self.keyword("in"):
            return Test(subject, "in", self.literals())
        return Test(subject, self.operator(), (self.literal(),))

    def chain(self) -> Condition:
        literal, operator = self.literal(), self.operator()
        first = Test(self.subject(), MIRRORED[operator], (literal,))
        if not _OPERATOR.match(self.text, self.at):
            return first
        start = self.at
        second = Test(first.subject, self.operator(), (self.literal(),))
        if operator[0] != second.operator[0] or operator[0] not in "<>":
            self.fail('Both signs of a range must point one way, as in "2 <= kg < 20".', start)
        return all_of([first, second] if operator[0] == "<" else [second, first])

    def missing_test(self, subject: Subject) -> Condition:
        negated = self.keyword("not")
        if not self.keyword("missing"):
            self.fail('Expected "is missing" or "is not missing". To compare with a level, write "=".')
        missing = any_of(Test(name, MISSING) for name in subject_features(subject))
        return negate(missing) if negated else missing

    def subject(self) -> Subject:
        start = self.at
        terms = [self.term(self.take(_SIGN))]
        while sign := self.take(_SIGN):
            terms.append(self.term(sign))
        divisor = self.name() if self.symbol("/") else None
        if divisor is not None and (len(terms) > 1 or _SIGN.match(self.text, self.at)):
            self.fail('A ratio divides one feature by another, as in "debt / income <= 0.36".', start)
        if divisor is None and len(terms) == 1 and terms[0].coefficient == "1":
            return terms[0].feature
        return Formula(tuple(terms), divisor)

    def term(self, sign: str | None) -> Term:
        factor = self.take(_FACTOR)
        if factor:
            self.symbol("*")
        name = self.name()
        if not factor and self.symbol("*"):
            factor = self.take(_TRAILING_FACTOR) or self.fail('Only a number can multiply, as in "0.4*income".')
        return Term(("-" if sign in ("-", "−") else "") + (factor or "1"), name)

    def name(self) -> str:
        start = self.at
        name = self.take(_NAME)
        if name is None and self.text.startswith("`", start):
            self.fail("This backtick is never closed.")
        if name is None or name == "``":
            self.fail("Expected a feature's name. Put an unusual one in backticks: `2nd floor`.", start)
        if name.lower() == "otherwise":
            self.fail('"otherwise" stands alone, as the "when" of one branch.', start)
        if name.lower() in KEYWORDS:
            self.fail(f'Expected a feature\'s name, not "{name}". If it is one, write `{name}`.', start)
        return name[1:-1].replace("``", "`") if name[0] == "`" else name

    def operator(self) -> str:
        start = self.at
        operator = self.take(_OPERATOR)
        if operator is None and self.text.strip().lower() in ("else", "default", "other"):
            self.fail('For all that the other branches leave, write "otherwise".', 0)
        if operator is None and _WORD.fullmatch(self.text.strip()):
            self.fail(f'A name alone is not a test. Write a comparison, like "{self.text.strip()} = yes".')
        if operator is None:
            self.fail(
                'Expected <, <=, >, >=, =, !=, "in" or "is missing". A name with spaces or brackets goes in '
                "backticks: `sepal length (cm)` <= 5.45."
            )
        if operator not in _OPERATORS:
            cure = f'Write "{_MISTYPED[operator]}".' if operator in _MISTYPED else "Use <, <=, >, >=, = or !=."
            self.fail(f'"{operator[:20]}" is not an operator. {cure}', start)
        return _OPERATORS[operator]

    def literals(self) -> tuple[Literal, ...]:
        if not self.symbol("["):
            self.fail('Expected a list in square brackets, as in "region in [North, East]".')
        literals = [self.literal()]
        while self.symbol(",") and not self.text.startswith("]", self.at):
            literals.append(self.literal())
        if not self.symbol("]"):
            self.fail('Expected "," or "]". A level with spaces goes in quotes: "South East".')
        return tuple(dict.fromkeys(literals))

    def literal(self) -> Literal:
        start = self.at
        text = self.take(_LITERAL)
        if text is None and self.text.startswith(tuple(_QUOTES), start):
            self.fail("This quote is never closed.")
        if text is None or text.lower() in ("and", "or"):
            self.fail('Expected a value. A level with spaces or signs goes in quotes: ">50K".', start)
        if text.lower() == "missing":
            self.fail('Write "is missing" or, for a level of that name, put it in quotes.', start)
        if text[0] in "\"'":
            return Literal(text[1:-1].replace(text[0] * 2, text[0]), text[0])
        return Literal(text[1:-1], '"') if text[0] in _QUOTES else Literal(plain_minus(text))

    def take(self, pattern: re.Pattern[str]) -> str | None:
        match = pattern.match(self.text, self.at)
        if match:
            self.advance(match.end())
        return match[0] if match else None

    def symbol(self, symbol: str) -> bool:
        found = self.text.startswith(symbol, self.at)
        if found:
            self.advance(self.at + 1)
        return found

    def keyword(self, keyword: str) -> bool:
        if self.text[self.at : self.at + len(keyword)].lower() != keyword:
            return False
        word = _WORD.match(self.text, self.at)
        return word is not None and len(word[0]) == len(keyword) and self.take(_WORD) is not None

    def advance(self, to: int) -> None:
        space = _SPACE.match(self.text, to)
        self.at = space.end() if space else to

    def fail_at_leftover(self) -> NoReturn:
        rest = self.text[self.at : self.at + 30]
        if not rest:
            self.fail('A "(" is never closed.')
        cures = {
            ",": 'Write a number like 1200.5, and join tests with "and" or "or".',
            ")": 'It closes no "(".',
            "&": 'Write "and".',
            "|": 'Write "or".',
        } | dict.fromkeys("+-*/", 'Features go on the left of a comparison: "debt - 0.4*income > 0".')
        default = 'Join tests with "and" or "or", and put a level with spaces in quotes: "South East".'
        self.fail(f'Unexpected "{rest}". {cures.get(rest[0], default)}')

    def fail(self, message: str, offset: int | None = None) -> NoReturn:
        raise ConditionError(message, self.at if offset is None else offset)
