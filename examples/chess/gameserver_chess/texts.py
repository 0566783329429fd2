"""The refusals, and the lines for the chat. Each way to end has a line of its name."""

TEXTS = {
    "en": {
        "too_early": "A draw can be offered once both players have moved",
        "already_offered": "You can offer a draw again after your next move",
        "no_offer": "No draw has been offered to you",
        "draw_offered": "{player} offers a draw",
        "draw_declined": "{player} declines the draw",
        "aborted": "The game is aborted, and nobody's rating changes",
        "checkmate": "{winner} wins by checkmate",
        "resignation": "{winner} wins by resignation",
        "departure": "{winner} wins, since the other player has left",
        "time": "{winner} wins on time",
        "stalemate": "It is a draw by stalemate",
        "insufficient_material": "It is a draw, since neither player has the pieces to mate",
        "repetition": "It is a draw by threefold repetition",
        "fifty_moves": "It is a draw after fifty moves with no capture or pawn move",
        "agreement": "It is a draw by agreement",
        "time_against_insufficient_material": "It is a draw: a flag fell, but the other player cannot mate",
    }
}
