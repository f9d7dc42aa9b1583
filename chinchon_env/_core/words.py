"""Reading cards and moves as people write them, in Spanish or English. All that is typed or stored comes here."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ..kernels.deck import JOKER, WIDE_RANKS, suit_cards
from ..plumbing import Refusal, brief

MAX_TEXT = 10_000  # characters
DRAW, TAKE, DISCARD, CLOSE = "draw", "take", "discard", "close"


def _numbered(*groups: str) -> dict[str, int]:
    return {word: number for number, group in enumerate(groups) for word in group.split()}


_RANKS = _numbered(
    "1 a as uno ace one",
    "2 dos two",
    "3 tres three",
    "4 cuatro four",
    "5 cinco five",
    "6 seis six",
    "7 siete seven",
    "8 ocho eight",
    "9 nueve nine",
    "j s 10 sota diez jack knave ten",
    "q c 11 caballo once queen knight horse eleven",
    "k r 12 rey doce king twelve",
)
_SUITS = _numbered(
    "o ♦ ♢ oros oro coins coin golds gold diamonds diamond diamantes",
    "c ♥ ♡ copas copa cups cup hearts heart corazones",
    "e ♠ ♤ espadas espada swords sword spades spade picas",
    "b ♣ ♧ bastos basto clubs club batons baton treboles",
)
_JOINED = {
    rank + suit: suit_cards(_SUITS[suit], WIDE_RANKS)[_RANKS[rank]]
    for rank, suit in itertools.product(_RANKS, _SUITS)
    if len(rank) == 1 or rank.isdigit()
} | dict.fromkeys(("*", "🃏", "joker", "comodin"), JOKER)
_JOKERS = {"jokers", "comodines"}
_FILLERS = {"de", "del", "of", "y", "and", "el", "la", "un", "una", "the"}

_VERBS = {
    **dict.fromkeys(("d", "draw", "robar", "robo", "roba"), DRAW),
    **dict.fromkeys(("t", "take", "coger", "cojo", "coge", "tomar", "tomo", "toma", "agarrar", "agarro"), TAKE),
    **dict.fromkeys(("discard", "throw", "tirar", "tiro", "tira", "descartar", "descarto", "descarta"), DISCARD),
    **dict.fromkeys(("c", "close", "cerrar", "cierro", "cierra", "cortar", "corto"), CLOSE),
}
_SOURCES = {
    **dict.fromkeys(("s", "stock", "deck", "mazo", "baraja"), DRAW),
    **dict.fromkeys(("u", "up", "upcard", "p", "pile", "pozo", "mesa"), TAKE),
}
_DEFINITE, _ANY_CARD = {"the", "la"}, {"card", "carta", "un", "una", "top", "new"}
_CHATTER = {"from", "with", "con", "i", "ll", "will", "choose", "to", "my", "move", "action", "answer", "is", "please"}
_MOVE_WORDS = {*_VERBS, *_SOURCES, *_FILLERS, *_ANY_CARD, *_CHATTER, "an", "away", "yo", "mi", "jugada"}
_LONGEST_MOVE = 16  # words
_LETTING_GO = "|".join(word for word, verb in _VERBS.items() if verb in (DISCARD, CLOSE))
# Words that together mean something else than each alone, in the order in which they are replaced.
_PHRASES = {
    r"(discards?|face up|waste) (pile|deck|stack)|(pila|monton|mazo) de descartes?": "pozo",
    r"(?<=from |take |draw )discards?$": "pozo",
    r"(the|el|del|los) (last |top )?(discards?|descartes?)|face up|boca arriba": "pozo",
    r"(from|the|of|draw|take) (draw|stock|face down) (pile|deck|stack)": r"\1 stock",
    r"stockpile|face down|boca abajo|(pila|monton|mazo) de (robo|robar)": "stock",
    rf"(({_LETTING_GO}) .+) (to|on|onto|al|en) (the |el )?(pile|pozo)": r"\1",
    r"pick( up)?|take up(?= (a|the|from))": "take",
    r"voy a": "yo",
    r"a(?= (card|new|stock|\d\w*))": "una",
}
_EMPHASIS = re.compile(r"(\*{1,3})(\w(?:.*?\S)?)\1(?!\*)")  # as in Markdown. Any other * is a joker

# Besides spaces and punctuation: every kind of dash and quotation mark, and a byte-order mark.
_SEPARATORS = re.compile(r"""[\s,;.:!¡/|+_()\[\]"'`\-\u2010-\u201f\u2212\ufeff]+""")
_ARTICLE = re.compile(r"\ba (?=joker)")  # anywhere else, an "a" is an ace
_PARTS = re.compile(r"\d+|[^\W\d]+|.")


def _words(text: object) -> list[str]:
    """The words in lower case, with no accents and without the selector that phones put after a suit sign."""
    if not isinstance(text, str):
        raise Refusal(f"cards must be given as text, such as '4c 5c *', not {brief(text)}")
    if len(text) > MAX_TEXT:
        raise Refusal(f"the text has {len(text):,} characters, and the limit is {MAX_TEXT:,}")
    if not text.isascii():
        text = "".join(sign for sign in unicodedata.normalize("NFKD", text) if unicodedata.category(sign) != "Mn")
    return [word for word in _SEPARATORS.split(_ARTICLE.sub("", text.lower())) if word]


def _not_a_card(word: str, cause: str) -> Refusal:
    return Refusal(f"{brief(word)} is not a card: {cause}")


def _unknown_suit(suit: str) -> str:
    return f"{brief(suit)} is an unknown suit; the suits are o, c, e and b (oros, copas, espadas, bastos)"


def _with_suit(rank: str, word: str, rest: Iterator[tuple[str, str]]) -> list[int]:
    """What a rank and the words after it name: one card, or so many jokers."""
    suit, suit_word = next(((part, whole) for part, whole in rest if part not in ("de", "of")), ("", ""))
    if suit in _SUITS:
        return [suit_cards(_SUITS[suit], WIDE_RANKS)[_RANKS[rank]]]
    if suit in _JOKERS:
        return [JOKER] * (_RANKS[rank] + 1)
    if not suit or suit in _FILLERS or (suit_word != word and (suit in _RANKS or suit in _JOINED)):
        raise _not_a_card(word, "it needs a suit: o, c, e or b")
    raise _not_a_card(word if suit_word == word else f"{word} {suit_word}", _unknown_suit(suit))


def _cards(words: list[str]) -> list[int]:
    cards: list[int] = []
    parts = ((part, word) for word in words for part in ([word] if word in _JOINED else _PARTS.findall(word)))
    for part, word in parts:
        if part in _JOINED:
            cards.append(_JOINED[part])
        elif part in _RANKS:
            cards += _with_suit(part, word, parts)
        elif part in _SUITS:
            raise _not_a_card(word, "a suit needs a rank before it, as in 7 de oros")
        elif part in _JOKERS:
            raise _not_a_card(word, "say how many, as in 2 jokers")
        elif len(part) == 2 and part.isalpha() and part[0] in "ajqk":
            raise _not_a_card(word, _unknown_suit(part[1]))
        elif part not in _FILLERS:
            raise _not_a_card(
                word, "write a rank (a number, J, Q or K) and a suit (o, c, e, b), as in 7c, or * for a joker"
            )
    return cards


def parse_cards(text: object) -> list[int]:
    """The cards in a text, in their order."""
    return _cards(_words(text))


def parse_card(text: object) -> int:
    cards = parse_cards(text)
    if len(cards) != 1:
        raise Refusal(f"{brief(text)} must be one card")
    return cards[0]


class Said(NamedTuple):
    """A move as far as its words go. The position supplies the rest."""

    verb: str | None
    card: int | None


def _verb(words: list[str], text: str, card: int | None = None) -> str | None:
    """Where a card comes from counts for more than the verb, as in "robar del pozo"; and closing includes a discard."""
    said = set(words)
    verbs, sources = ({meanings[word] for word in said & meanings.keys()} for meanings in (_VERBS, _SOURCES))
    if card is not None:  # only the up-card can be asked for by name
        verbs, sources = {TAKE if verb == DRAW else verb for verb in verbs}, sources and sources | {TAKE}
    elif (DRAW in verbs and said & _SOURCES.keys() in ({"pile"}, {"p"})) or (
        said & _SOURCES.keys() in ({"pile"}, {"p"}, {"up"}) and said & {"un", "una", "new"}
    ):  # one also draws from a "draw pile"
        sources.add(DRAW)
    elif verbs & {DRAW, TAKE} and not sources and said & _ANY_CARD:
        sources = verbs | {TAKE if said & _DEFINITE else DRAW} | ({DRAW} if said & {"top", "new"} else set())
    if sources:
        verbs = verbs - {DRAW, TAKE} | sources
    if CLOSE in verbs and "c" not in said:  # beside "discard", that letter is half a caballo or the label of a choice
        verbs.discard(DISCARD)
    if len(verbs) > 1:
        raise Refusal(f"{brief(text)} could mean {' or '.join(sorted(verbs))}: say which")
    return min(verbs, default=None)


def _move_words(text: str) -> list[str]:
    if len(words := _words(text)) <= _LONGEST_MOVE:
        said = " ".join(_words(_EMPHASIS.sub(r" \2 ", text.lstrip("#>"))))
        for phrase, meaning in _PHRASES.items():
            said = re.sub(rf"\b(?:{phrase})\b", meaning, said)
        if _MOVE_WORDS.issuperset(said.split()):  # then two such letters can only be a card
            said = re.sub(r"\b([cs]) (?:de |of )?c\b", r"\1c", said, count=1)
        words = said.split()
    if not 0 < len(words) <= _LONGEST_MOVE:
        raise Refusal(f"{brief(text)} is not a move")
    return words


def parse_move(text: str) -> Said:
    """A move such as "draw stock", "coger", "tiro 7 oros" or "7c close". Every word must be understood."""
    words = _move_words(text)
    lead = sum(1 for _ in itertools.takewhile(_MOVE_WORDS.__contains__, words))
    if lead == len(words):
        return Said(_verb(words, text), None)
    end = len(words) - sum(1 for _ in itertools.takewhile(_MOVE_WORDS.__contains__, reversed(words)))
    # The letters c and s are also a rank or a suit. They are that only where the card is not whole without them.
    spans = [(lead, end), (lead, end + 1), (lead, end + 2), (max(lead - 1, 0), end), (max(lead - 2, 0), len(words))]
    mistakes = []
    for start, stop in spans:
        try:
            cards = _cards(words[start:stop])
        except Refusal as mistake:
            mistakes.append(mistake)
            continue
        if len(cards) > 1:
            raise Refusal(f"{brief(text)} names {len(cards)} cards, and a move has one")
        if cards:
            return Said(_verb(words[:start] + words[stop:], text, cards[0]), cards[0])
    raise mistakes[0]
