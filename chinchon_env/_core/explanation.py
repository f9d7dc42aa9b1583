"""The rules in force as sentences, in English and in Spanish: for `Rules.explain`, and for the pages.

A sentence tells of one field at most, so the house rules are the sentences that the standard game lacks.
"""

from typing import Any, NamedTuple


class Text(NamedTuple):
    en: str
    es: str


_NOTATION = (
    "A card is written as its rank and its suit's letter: o (oros, coins), c (copas, cups), e (espadas, swords) or "
    'b (bastos, clubs).{joker} Moves are written as in "draw stock", "take up-card", "discard 7c" and "close 7c".'
)


def _bonus(en: str, es: str, points: int) -> Text:
    if not points:
        return Text(f"{en} scores nothing.", f"{es} no suma ni resta.")
    return Text(f"{en} takes {-points} off your score.", f"{es} te resta {-points}.")


def _deck(rules: Any) -> list[Text]:
    jokers = [("no jokers", "comodines"), ("one joker", "un comodín"), ("two jokers", "dos comodines")][rules.jokers]
    return [
        Text(
            "Two players get seven cards each. One more starts the pile, face up, and the rest are the stock.",
            "Se reparten siete cartas a cada uno de los dos jugadores. Otra abre el pozo, y las demás son el mazo.",
        ),
        Text(
            "Each of the four suits runs from 1 to 7, and then jack (J), knight (Q) and king (K).",
            "Cada uno de los cuatro palos va del 1 al 7, y siguen la sota (10), el caballo (11) y el rey (12).",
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
    return [
        Text(
            "Make melds: three or four cards of a rank, or a run of three or more in one suit. The 1 is only low.",
            "Liga tus cartas en juegos: tres o cuatro del mismo número, o una escalera de tres o más del mismo palo. "
            "El 1 no sigue al rey.",
        ),
        *[wild] * bool(rules.jokers),
    ]


def _deadwood(rules: Any) -> list[Text]:
    jack, knight, king = rules.face_points
    joker = Text(f"A loose joker costs {rules.joker_points}.", f"Un comodín suelto vale {rules.joker_points}.")
    return [
        Text(
            "Your deadwood is what your loose cards cost, those in no meld. From 1 to 7, a card costs its number.",
            "Las cartas sueltas, las que quedan sin ligar, cuentan en contra. Del 1 al 7 valen su número.",
        ),
        Text(
            f"A jack costs {jack}, a knight {knight} and a king {king}.",
            f"La sota vale {jack}, el caballo {knight} y el rey {king}.",
        ),
        *[joker] * bool(rules.jokers),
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
    with_joker = [
        Text("A run that needs a joker is no Chinchón.", "Si lleva un comodín, no gana la partida."),
        _bonus(
            "Closing with a run of seven that holds a joker",
            "Cerrar con una escalera de siete con comodín",
            rules.joker_chinchon_points,
        ),
    ]
    return [
        Text(
            "A discard that leaves you a run of seven makes a Chinchón, which wins the match on the spot.",
            "Quedarte al tirar con una escalera de siete es chinchón, y gana la partida en el acto.",
        ),
        *with_joker * bool(rules.jokers),
    ]


def _match(rules: Any) -> list[Text]:
    return [
        Text(
            "Scores start at 0, and the players take turns to start a round.",
            "Se empieza con 0 puntos, y los jugadores se turnan para salir en cada ronda.",
        ),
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
    notation = _NOTATION.format(joker=" A joker is *." * bool(rules.jokers))
    return "\n".join([*(paragraph.en for paragraph in paragraphs(rules)), notation])
