"""The one way to say no to a client."""


class Rejected(Exception):
    """A refusal, which reaches the client as `{"error": text, "code": code}` and changes nothing.

    The text is looked up by `code` in the game's `texts`, with `fields` filled in. `text` serves where the game
    has no such entry.
    """

    def __init__(self, code: str, text: str | None = None, /, **fields: object) -> None:
        super().__init__(text or code)
        self.code = code
        self.text = text
        self.fields = fields
