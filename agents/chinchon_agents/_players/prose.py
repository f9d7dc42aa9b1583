"""Finding the move in a language model's answer. Where there is any doubt it refuses, and the model is asked again."""

import re

from chinchon_env import IllegalAction, Position

_LONGEST = 20_000  # characters that are read, from the end
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_LABEL = re.compile(
    r"""(?:^|(?<=[.!{,]))[ \t*_#>`"'{-]*(?:(?:my|so|the) )?(?P<final>final )?(?:move|answer|action|jugada)"""
    r"""[ *_`"']*:(?:\*\*|__)?\s*(?P<move>[^\n]*)""",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n")
_REASON = re.compile(
    r"\s(?:because|since|porque|to (?:keep|lower|reduce|make|form|complete|get|see))\b.*", re.IGNORECASE
)
_ASIDE = re.compile(r"""(?:\s[(—–-]|["'],|\}).*""")
_LEAD = re.compile(
    r"^\W*(?:(?:so|therefore|thus|hence|ok|okay|well|then|now|sure|finally)\W+)*"
    r"(?:i(?: am|['\u2019]m) going to |let['\u2019]s |you (?:should|need to) "
    r"|(?:the|my|your) (?:best (?:option|choice)|(?:best )?move) is (?:to )?)?",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"\W*(?:so|therefore|thus|hence|finally|i)\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"\?|n['\u2019]t\b|\b(?:no|not|never|cannot|instead|but|however|rather|wait|actually|if|unless|or|maybe|perhaps|could|would|might"
    r"|avoid|mistake|bad|wrong|worse|better|sorry|oops|mean|meant|scratch|option|alternatively|opponent|they|last|earlier"
    r"|pero|mejor|nunca|si|o)\b",
    re.IGNORECASE,
)
_VERB = re.compile(r"\b(?:draw|tak|discard|throw|clos|pick|rob|cog|cojo|tom|tir|descart|cierr|cerr)\w*", re.IGNORECASE)


_NO_MOVE = re.compile(r"is not a (card|move)\b(?! under)")
_UNCLEAR = "it is not clear which one move you settled on"


def _action(said: str, position: Position) -> int:
    """A model that is told which of its words is no card argues about that word."""
    try:
        return position.action(said)
    except IllegalAction as error:
        raise IllegalAction(_UNCLEAR if _NO_MOVE.search(str(error)) else str(error)) from None


def _stated(sentence: str, position: Position) -> int | None:
    """The move of a sentence that says nothing else, but for a reason. A card alone might only be mentioned."""
    said = _LEAD.sub("", _REASON.sub("", sentence))
    try:
        return position.action(said) if _VERB.search(said) else None
    except IllegalAction:
        return None


def _labelled(text: str, position: Position) -> int | None:
    labels = list(_LABEL.finditer(text))
    labels = [label for label in labels if label["final"]] or labels
    actions = set()
    for label in labels:
        first = _SENTENCE.split(label["move"], maxsplit=1)[0]
        actions.add(_action(said := _ASIDE.sub("", _REASON.sub("", first)), position))
        after = _REASON.sub("", first)[len(said) :] + text[label.start("move") + len(first) :]
    if len(actions) > 1 or (actions and (_DOUBT.search(after) or _moves_in(after, position) - actions)):
        raise IllegalAction(_UNCLEAR)
    return min(actions, default=None)


def _moves_in(text: str, position: Position) -> set[int | None]:
    return {_stated(sentence, position) for sentence in _SENTENCE.split(text)} - {None}


def move_in(answer: str, position: Position) -> int:
    """Raises `IllegalAction`, with a cause that is addressed to the model."""
    text = _THOUGHTS.sub("", answer).strip()[-_LONGEST:]
    sentences = [sentence for sentence in _SENTENCE.split(text) if re.search(r"[\w*]", sentence)]
    if not sentences:
        raise IllegalAction("the answer is empty")
    if (action := _labelled(text, position)) is not None:
        return action
    if len(sentences) == 1 and len(text) < _LONGEST:
        return _action(_LEAD.sub("", _REASON.sub("", text)) if _VERB.search(text) else text, position)
    stated = {place: action for place, one in enumerate(sentences) if (action := _stated(one, position)) is not None}
    others = " ".join(one for place, one in enumerate(sentences) if place not in stated)
    concludes = len(sentences) - 1 in stated and _CONCLUDES.match(sentences[-1]) and not others.endswith(":")
    plain = len(text) < _LONGEST and not _DOUBT.search(others) and not _VERB.search(others)
    if len({*stated.values()}) == 1 and (concludes or plain):
        return min(stated.values())
    raise IllegalAction(_UNCLEAR)
