"""Finding the move in a language model's answer. Where there is any doubt it refuses, and the model is asked again.

A move counts if it has a label such as "Move:", or is the whole of the first or the last sentence. It must then
stand: nothing after it may take it back, or name another move.
"""

import contextlib
import functools
import re

from chinchon_env import IllegalAction, Position, layout

_LONGEST = 20_000  # characters that are read, from the end
_pattern = functools.partial(re.compile, flags=re.IGNORECASE | re.MULTILINE)
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_MARKUP = {  # in this order. Any other star is a joker
    _pattern(r"\*\*|__|```\w*$|`|<\|\w+\|>"): "",
    _pattern(r"\\boxed\{(?:\\text\{)?([^{}\n]{1,80})\}+|<move>([^<\n]{1,80})</move>"): r"\nMove: \1\2\n",
    _pattern(r"(?<!\S)\*(\w[^*\n]{0,80}?\S)\*"): r"\1",
    _pattern(r"^[ \t]*[*-] (?=\w\w\w)"): "",
    _pattern(r", (?=so\b|therefore\b)"): ".\n",
}
_LABEL = _pattern(
    r"""(?:^|(?<=[.!{,]))[ \t#>"'{]{0,9}(?:(?:here is|my|your|so|the|best|chosen) ){0,3}(?P<final>final )?"""
    r"""(?:move|answer|action|jugada)["' ]?:\s*"""
)
_SENTENCE = re.compile(r"(?<=[.!?])\s|\n")
_ASIDE = _pattern(r"""\s[(\u2014\u2013-]|["'],|\}""")
_REASON = _pattern(r"(?:\s(?:because|since|porque|to (?:keep|lower|reduce|make|form|complete|get|see))|, as)\b")
_LEAD = _pattern(
    r"\A\W*(?:(?:so|therefore|thus|hence|ok|okay|well|now|sure)\W+)*(?:i(?: am|['\u2019]m) going to |let['\u2019]s "
    r"|you (?:should|need to) |(?:the|my|your) (?:best (?:option|choice)|(?:best )?move) is (?:to )?)?"
)
_VERB = _pattern(r"\b(?:draw|tak|discard|throw|clos|pick|rob|cog|cojo|tom|tir|descart|cierr|cerr)")
_RETRACTION = _pattern(
    r"\?|\b(?:no[.,!]|nope|wait|actually|instead|rather|but|however|hm+|maybe|perhaps|alternatively|scratch|oops|sorry"
    r"|correction|typo|changed?|thoughts?|mistake|blunder|bad|wrong|worse|worst|never|avoid|pero|mejor|espera)(?!\w)"
)
_CLOSING = _pattern(r"\b(?:clos|cierr|cerr|cort|knock)|\bends? the round")
_STOCK, _UP_CARD = _pattern(r"\b(?:stock|deck|mazo|face.down)"), _pattern(r"\b(?:up.?card|pile|pozo|take|face.up)")
_CARD = _pattern(
    r"\b(?:\d\d?|[ajqk])(?:[oceb]\b|\s?[♦♥♠♣])|\bjoker|\*|\w{1,9} (?:of|de) (?:oro|cop|esp|bas|coi|cup|swo|clu)\w*"
)
_NO_MOVE = re.compile(r"is not a (card|move)\b(?! under)")
_UNCLEAR = "it is not clear which one move you settled on"


def _action(said: str, position: Position) -> int:
    """A model that is told which of its words is no card argues about that word."""
    try:
        return position.action(_LEAD.sub("", said) if _VERB.search(said) else said)
    except IllegalAction as error:
        raise IllegalAction(_UNCLEAR if _NO_MOVE.search(str(error)) else str(error)) from None


def _opening(text: str) -> tuple[str, str, str]:
    """What may be a move, the reason that its sentence gives, and all that follows."""
    sentence = _SENTENCE.split(text, maxsplit=1)[0]
    said = _REASON.split(_ASIDE.split(sentence, maxsplit=1)[0], maxsplit=1)[0]
    end = len(sentence) if _REASON.match(sentence, len(said)) else len(said)
    return said, text[len(said) : end], text[end:]


def _named(text: str, position: Position) -> int | None:
    with contextlib.suppress(IllegalAction):
        return _action(_opening(text)[0], position)
    return None


def _standing(text: str, position: Position) -> int:
    """The move that a text opens with, unless the rest casts doubt on it."""
    said, reason, rest = _opening(text)
    action = _action(said, position)
    verb, _, card = layout(position.rules).action_names[action].partition(" ")
    if verb == "discard" and f"close {card}" in position.legal and _CLOSING.search(reason + rest):
        raise IllegalAction(f'"discard {card}" plays on, and "close {card}" closes the round: say which')
    others = {_named(found, position) for found in _CARD.findall(rest)} - {None, action, _named(card, position)}
    rival = {"draw": _UP_CARD, "take": _STOCK}.get(verb)
    if others or (rival and rival.search(rest)) or _RETRACTION.search(reason + rest):
        raise IllegalAction(_UNCLEAR)
    return action


def move_in(answer: str, position: Position) -> int:
    """Raises `IllegalAction`, with a cause that is addressed to the model."""
    whole = _THOUGHTS.sub("", answer).strip()
    text = whole[-_LONGEST:]
    for markup, plain in _MARKUP.items():
        text = markup.sub(plain, text)
    if not (sentences := [one.strip() for one in _SENTENCE.split(text) if re.search(r"[\w*]", one)]):
        raise IllegalAction("the answer is empty")
    if labels := list(_LABEL.finditer(text)):
        before, action = text[: labels[-1].start()], _standing(text[labels[-1].end() :], position)
        others = [] if labels[-1]["final"] else [text[label.end() :][:200] for label in labels[:-1]]
        doubtful = before.rstrip().endswith(":") and not labels[-1]["final"]
    elif len(sentences) == 1 and len(whole) < _LONGEST:
        return _standing(sentences[0], position)
    else:
        others, last = [one for one in sentences if _VERB.search(_opening(one)[0])], sentences[-1]
        concludes = last in others and _named(last, position) is not None
        doubtful = len(whole) >= _LONGEST or (
            sentences[-2].endswith((":", "?")) if concludes else sentences[0] not in others
        )
        action = _standing(last if concludes else text.strip(), position)
    if doubtful or {_named(other, position) for other in others} - {None, action}:
        raise IllegalAction(_UNCLEAR)
    return action
