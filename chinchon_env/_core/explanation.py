"""The rules in force as sentences, in English and in Spanish: for `Rules.explain`, and for the pages.

A sentence tells of as few fields as it can, since the house rules are the sentences that the standard game lacks.
"""

from typing import Any, NamedTuple

from ..kernels.deck import FACES, RANKS
from ..plumbing import in_words


class Text(NamedTuple):
    en: str
    es: str


_NOTATION = (
    "A card is written as its rank and its suit's letter: {suits}.{joker} "
    'Moves are written as in "draw stock", "take up-card", "discard {card}" and "close {card}".'
)
_SUITS = ("o (oros, coins)", "c (copas, cups)", "e (espadas, swords)", "b (bastos, clubs)")
_SPANISH = ("ninguna", "una", "dos", "tres", "cuatro", "cinco", "seis", "siete")


def _number(number: int) -> Text:
    return Text(in_words(number), _SPANISH[number])


def _top_number(rules: Any) -> int:
    return int(rules.ranks if rules.ranks < RANKS else rules.ranks - FACES)


def _wild(rules: Any) -> Text | None:
    if rules.wild_ace:
        return Text("the wild ace", "el as de oros de comodín")
    return Text("a joker", "un comodín") if rules.jokers else None


def _bonus(en: str, es: str, points: int) -> Text:
    if not points:
        return Text(f"{en} scores nothing.", f"{es} no suma ni resta.")
    return Text(f"{en} takes {-points} off your score.", f"{es} te resta {-points}.")


def _deck(rules: Any) -> list[Text]:
    jokers = [("no jokers", "comodines"), ("one joker", "un comodín"), ("two jokers", "dos comodines")][rules.jokers]
    size, suits, top = _number(rules.hand_size), _number(rules.suits), _top_number(rules)
    figures = Text(
        ", and then jack (J), knight (Q) and king (K)", ", y siguen la sota (10), el caballo (11) y el rey (12)"
    )
    figures = figures if rules.ranks >= RANKS else Text("", "")
    return [
        Text(
            f"Two players get {size.en} cards each. One more starts the pile, face up, and the rest are the stock.",
            f"Se reparten {size.es} cartas a cada uno de los dos jugadores. "
            "Otra abre el pozo, y las demás son el mazo.",
        ),
        Text(
            f"Each of the {suits.en} suits runs from 1 to {top}{figures.en}.",
            f"Cada uno de los {suits.es} palos va del 1 al {top}{figures.es}.",
        ),
        Text(f"The deck has {jokers[0]}.", f"La baraja {'' if rules.jokers else 'no '}lleva {jokers[1]}."),
    ]


def _turn(_: Any) -> list[Text]:
    return [
        Text(
            "In your turn, draw from the stock or take the up-card from the pile, and then discard any card.",
            "En tu turno, roba del mazo o toma la carta de arriba del pozo, y después tira una cualquiera.",
        ),
        Text(
            "To draw from an empty stock, the pile under the up-card is first shuffled into a new one.",
            "Para robar con el mazo agotado, se forma otro barajando el pozo, menos su carta de arriba.",
        ),
    ]


def _melds(rules: Any) -> list[Text]:
    wild = Text(
        "A joker stands for any card, and a meld takes one at most.",
        "Un comodín vale por cualquier carta, y cada juego admite uno como mucho.",
    )
    ace = Text(
        "The 1 of oros (coins) is wild: it stands for any card.",
        "El as de oros es el comodín: vale por cualquier carta.",
    )
    most = min(rules.suits + bool(rules.jokers or rules.wild_ace), rules.hand_size, 4)
    sets, grupos = {4: ("three or four", "tres o cuatro"), 3: ("three", "tres")}.get(most, ("", ""))
    sets, grupos = sets and f"{sets} cards of a rank, or ", grupos and f"{grupos} del mismo número, o "
    return [
        Text(
            f"Make melds: {sets}a run of three or more in one suit. The 1 is only low.",
            f"Liga tus cartas en juegos: {grupos}una escalera de tres o más del mismo palo. El 1 solo va antes del 2.",
        ),
        *[wild] * bool(rules.jokers),
        *[ace] * rules.wild_ace,
    ]


def _deadwood(rules: Any) -> list[Text]:
    jack, knight, king = rules.face_points
    joker = Text(f"A loose joker costs {rules.joker_points}.", f"Un comodín suelto vale {rules.joker_points}.")
    ace = Text(
        f"The wild ace costs {rules.joker_points} when loose.", f"El as de oros suelto vale {rules.joker_points}."
    )
    figures = Text(
        f"A jack costs {jack}, a knight {knight} and a king {king}.",
        f"La sota vale {jack}, el caballo {knight} y el rey {king}.",
    )
    return [
        Text(
            "Your deadwood is what your loose cards cost, those in no meld.",
            "Las cartas sueltas, las que quedan sin ligar, cuentan en contra.",
        ),
        Text(
            f"From 1 to {_top_number(rules)}, a card costs its number.",
            f"Del 1 al {_top_number(rules)} valen su número.",
        ),
        *[figures] * (rules.ranks >= RANKS),
        *[joker] * bool(rules.jokers),
        *[ace] * rules.wild_ace,
    ]


def _few_loose(most: int | None) -> list[Text]:
    if not most:
        return [Text("To close, no card may be loose.", "Para cerrar no puede quedar ninguna suelta.")] * (most == 0)
    return [
        Text(
            f"To close, at most {_number(most).en} card{'s' * (most > 1)} may be loose.",
            f"Para cerrar puede{'n' * (most > 1)} quedar {_number(most).es} suelta{'s' * (most > 1)} como mucho.",
        )
    ]


def _close(rules: Any) -> list[Text]:
    most = rules.close_threshold
    wait = Text(
        "Nobody may close on their first turn of a round.", "Nadie puede cerrar en su primer turno de la ronda."
    )
    return [
        Text(
            f"You may close the round with a discard that leaves deadwood of {most}{' or less' * bool(most)}.",
            f"Puedes cerrar la ronda al tirar, si te quedas con {most}{' o menos' * bool(most)} sin ligar.",
        ),
        *_few_loose(rules.max_loose),
        *[wait] * (not rules.first_turn_close),
        Text("Each player then adds their deadwood to their score.", "Entonces cada cual suma sus cartas sueltas."),
        Text(
            "The other player first lays off any cards that fit the closer's melds, unless the closer has no deadwood.",
            "Antes, el rival coloca las que encajen en los juegos de quien cerró, salvo que lo tenga todo ligado.",
        )
        if rules.layoffs
        else Text(
            "No card may be added to the closer's melds.", "No se pueden colocar cartas en los juegos de quien cerró."
        ),
        _bonus("Closing with no deadwood", "Cerrar con todo ligado", rules.clean_points),
        Text(
            f"If nobody has closed after turn {rules.max_turns}, counting both players', each adds their deadwood.",
            f"Si nadie ha cerrado tras el turno {rules.max_turns}, contando los de ambos, cada cual suma sus sueltas.",
        ),
    ]


def _chinchon(rules: Any) -> list[Text]:
    size, wild = _number(rules.hand_size), _wild(rules)
    made = Text(
        f"A discard that leaves you a run of {size.en} makes a Chinchón",
        f"Quedarte al tirar con una escalera de {size.es} es chinchón",
    )
    if rules.hand_size > rules.ranks:
        return [Text(f"No suit has a run of {size.en}, so there is no Chinchón.", "No hay cartas para hacer chinchón.")]
    if rules.chinchon_points is None:
        told = [Text(f"{made.en}, which wins the match on the spot.", f"{made.es}, y gana la partida en el acto.")]
    else:
        told = [
            Text(f"{made.en}, which closes the round.", f"{made.es}, y cierra la ronda."),
            _bonus("A Chinchón", "El chinchón", rules.chinchon_points),
        ]
    if wild:
        own_place = Text(", unless that is in its own place", ", salvo que vaya en su sitio")
        own_place = own_place if rules.wild_ace else Text("", "")
        told += [
            Text(
                f"A run that needs {wild.en} is no Chinchón{own_place.en}.",
                f"Si lleva {wild.es} no es chinchón{own_place.es}.",
            ),
            _bonus(
                f"Closing with a run of {size.en} that needs {wild.en}",
                f"Cerrar con una escalera de {size.es} con comodín",
                rules.joker_chinchon_points,
            ),
        ]
    return told


def _match(rules: Any) -> list[Text]:
    start = Text(
        "Scores start at 0, and the players take turns to start a round.",
        "Se empieza con 0 puntos, y los jugadores se turnan para salir en cada ronda.",
    )
    if rounds := rules.rounds:
        return [
            *[start] * (rounds > 1),
            Text(
                f"The match is {rounds} round{'s' * (rounds > 1)} long. The lower score wins, and equal ones draw.",
                f"La partida es a {rounds} ronda{'s' * (rounds > 1)}. Gana quien suma menos, y cabe el empate.",
            ),
        ]
    return [
        start,
        Text(f"A player whose score is above {rules.score_limit} loses.", f"Pierde quien pasa de {rules.score_limit}."),
        Text(
            "If both are, the lower score wins, and equal scores play another round.",
            "Si se pasan los dos, gana quien tiene menos, y si empatan se juega otra ronda.",
        ),
        Text(
            f"A match that is undecided after round {rules.max_rounds} ends with no winner.",
            f"Si no se ha decidido tras la ronda {rules.max_rounds}, la partida termina sin ganador.",
        ),
    ]


_TOPICS = _deck, _turn, _melds, _deadwood, _close, _chinchon, _match


def paragraphs(rules: Any) -> list[Text]:
    """All of a `Rules`, a paragraph for each topic."""
    return [Text(*map(" ".join, zip(*topic(rules), strict=True))) for topic in _TOPICS]


def house_rules(rules: Any) -> list[Text]:
    """The sentences that do not hold of the standard game."""
    standard = type(rules)()
    return [sentence for topic in _TOPICS for sentence in topic(rules) if sentence not in topic(standard)]


def explain(rules: Any) -> str:
    *others, last = _SUITS[: rules.suits]
    notation = _NOTATION.format(
        suits=f"{', '.join(others)} or {last}",
        joker=" A joker is *." * bool(rules.jokers),
        card=f"{min(rules.ranks, 7)}c",
    )
    return "\n".join([*(paragraph.en for paragraph in paragraphs(rules)), notation])
