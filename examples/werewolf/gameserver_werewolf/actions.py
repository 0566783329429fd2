"""What a player may do, once in a day or a night. Each action names a seat."""

from gameserver import Action


class Vote(Action, tag="vote"):
    target: int


class Attack(Action, tag="attack"):
    target: int


class Inspect(Action, tag="inspect"):
    target: int


Choice = Vote | Attack | Inspect
