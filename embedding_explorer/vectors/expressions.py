"""Word arithmetic such as `king - man + 0.5 * (woman + "new york")`, parsed into weights.

sum     = product (("+" | "-") product)*
product = ("+" | "-")* [number ["*"]] (words | "(" sum ")") (("*" | "/") number)*
"""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from embedding_explorer.core import limits
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.wording import quoted

Terms = list[tuple[str, float]]
_SIGNS = str.maketrans("−–—×÷", "---*/")
_TOKEN = re.compile(
    r"""["“„]([^"“”]*)["”“]|'([^']+)'(?!\w)|([-−–—+*×/÷()])|([^-−–—+*×/÷()\s"“”„]+)|(\S)""",
)
_JOINED = re.compile(r"[^\W\d][^\s()\"“”]*")
_NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")


class _Token(NamedTuple):
    kind: str  # "bare", "quoted", "end", or the operator itself
    text: str


def parse_expression(expression: str, is_word: Callable[[str], bool]) -> Terms:
    """`is_word` settles whether “well-known” is one word or a subtraction."""
    if len(expression) > limits.EXPRESSION_CHARACTERS:
        raise LimitError(f"The expression is longer than {limits.EXPRESSION_CHARACTERS:,} characters.")
    if not expression.strip():
        raise UserError("Type some words, such as: king - man + woman")
    parser = _Parser(_tokens(expression, is_word), is_word)
    terms = parser.sum(1)
    if (extra := parser.take()).kind == ")":
        raise UserError("There is a “)” with no “(” before it.")
    if extra.kind != "end":
        raise UserError(f"A + or − is missing before {quoted(extra.text)}.")
    if not all(math.isfinite(weight) and abs(weight) <= 1e6 for _, weight in terms):
        raise UserError("A weight is too large. Keep weights under a million.")
    return terms


def _tokens(expression: str, is_word: Callable[[str], bool]) -> list[_Token]:
    tokens, position = [], 0
    while found := _TOKEN.search(expression, position):
        position = found.end()
        joined = _JOINED.match(expression, found.start())
        if joined and joined.end() > position and is_word(joined[0]):
            tokens.append(_Token("quoted", joined[0]))
            position = joined.end()
        elif found[5]:
            raise UserError("A quotation mark is not closed.")
        elif found[3]:
            tokens.append(_Token(found[3].translate(_SIGNS), found[3]))
        else:
            tokens.append(
                _Token("bare", found[4]) if found[4] else _Token("quoted", found[1] or found[2] or "")
            )
    return tokens


class _Parser:
    def __init__(self, tokens: list[_Token], is_word: Callable[[str], bool]) -> None:
        self.tokens, self.position, self.is_word = tokens, 0, is_word

    def peek(self, ahead: int = 0) -> _Token:
        at = self.position + ahead
        return self.tokens[at] if at < len(self.tokens) else _Token("end", "")

    def take(self) -> _Token:
        self.position += 1
        return self.peek(-1)

    def sum(self, depth: int) -> Terms:
        if depth > limits.EXPRESSION_DEPTH:
            raise LimitError(f"Brackets are nested more than {limits.EXPRESSION_DEPTH} deep.")
        terms = self.product(depth)
        while self.peek().kind in ("+", "-"):
            terms += self.product(depth)
        return terms

    def product(self, depth: int) -> Terms:
        weight = 1.0
        while self.peek().kind in ("+", "-"):
            weight *= -1 if self.take().kind == "-" else 1
        if self.at_weight():
            weight *= self.number()
            if self.peek().kind == "*":
                self.take()
        terms = self.operand(depth)
        while self.peek().kind in ("*", "/"):
            dividing, factor = self.take().kind == "/", self.number()
            if dividing and factor == 0:
                raise UserError("The expression divides by zero.")
            weight = weight / factor if dividing else weight * factor
        return [(word, weight * inner) for word, inner in terms]

    def at_weight(self) -> bool:
        """A number is a weight before something to weigh. On its own it is a word, such as 1990."""
        token, following = self.peek(), self.peek(1)
        if token.kind != "bare" or not _NUMBER.fullmatch(token.text):
            return False
        if following.kind == "bare":
            return not self.is_word(f"{token.text} {following.text}")
        return following.kind in ("*", "(", "quoted")

    def number(self) -> float:
        sign = -1 if self.peek().kind == "-" and self.take() else 1
        token = self.take()
        if token.kind != "bare" or not _NUMBER.fullmatch(token.text):
            raise UserError("Words can be multiplied or divided by a number only, as in: 0.5 * king")
        return sign * float(token.text)

    def operand(self, depth: int) -> Terms:
        token = self.take()
        if token.kind == "(":
            terms = self.sum(depth + 1)
            if self.take().kind != ")":
                raise UserError("A “(” is not closed.")
            return terms
        if token.kind == "end":
            raise UserError("The expression ends where a word should come.")
        if token.kind not in ("bare", "quoted"):
            raise UserError(f"A word is missing before {quoted(token.text)}.")
        words = [token.text]
        while token.kind == "bare" and self.peek().kind == "bare":
            words.append(self.take().text)
        return [(" ".join(words), 1.0)]
