"""The game as the server sees it: the table's policy, the rules, the buy-in, and the way up from version 1."""

from collections.abc import Mapping
from random import Random
from typing import Annotated, Any, ClassVar

import msgspec
from aiohttp import web

from gameserver import Context, Host, Policy, Rejected, TurnGame
from gameserver_holdem import betting, dealer
from gameserver_holdem.betting import Check, Fold, Move
from gameserver_holdem.bot import choose_move
from gameserver_holdem.pots import build_pots, share_out
from gameserver_holdem.state import State
from gameserver_holdem.views import View, redeal_unseen, view_for

STARTING_GOLD = 1000


class Options(msgspec.Struct):
    buy_in: Annotated[int, msgspec.Meta(ge=0, le=1_000_000, description="In gold. With 0, chips are free")] = 200
    big_blind: Annotated[int, msgspec.Meta(ge=2, le=10_000)] = 10


class Profile(msgspec.Struct):
    gold: int = STARTING_GOLD
    """What is not at a table."""
    best_balance: int = STARTING_GOLD


class Holdem(TurnGame[State, Move]):
    """No-limit Texas hold'em, at a table where players come and go."""

    name = "holdem"
    title = "Texas hold'em"
    min_players = 2
    max_players = 6
    turn_seconds = 20
    options_type = Options
    profile_type = Profile
    version = 2
    profile_version = 2

    texts: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "en": {
            "small_buy_in": "The buy-in must be 0, or at least the big blind of {big_blind}",
            "cannot_afford": "The buy-in is {buy_in} gold, and you have {balance}",
            "cannot_check": "There is a bet. Call {chips}, or fold",
            "nothing_to_call": "There is no bet to call",
            "cannot_raise": "You cannot raise now",
            "bad_raise": "Raise to between {least} and {most}",
            "wins": "{player} wins {chips}",
            "out_of_chips": "You have no chips left. To buy in again, leave the table and join it again",
        }
    }

    # The table

    def check_options(self, options: Options) -> None:
        if 0 < options.buy_in < options.big_blind:
            raise Rejected("small_buy_in", big_blind=options.big_blind)

    def room_policy(self, options: Options, default: Policy, *, public: bool) -> Policy:
        return msgspec.structs.replace(
            default,
            open_table=True,
            # A bot brings no gold, so whatever it lost would be made from nothing.
            bots=options.buy_in == 0,
            # Nobody can hold a hand up, and a lost connection does not at once cost a player the pot.
            pausable=False,
            clock_runs_when_away=True,
            max_timeouts=3,
            return_seconds=300,
        )

    def setup(self, ctx: Context) -> State:
        return State(ctx.options.big_blind, play_chips=ctx.options.buy_in == 0, hand_number=0)

    def on_join(self, state: State, seat: int, ctx: Context) -> None:
        dealer.sit_down(state, seat, ctx)

    def on_leave(self, state: State, seat: int, ctx: Context) -> None:
        dealer.stand_up(state, seat, ctx)

    def next_alarm(self, state: State) -> float | None:
        return state.deal_at

    def on_alarm(self, state: State, ctx: Context) -> None:
        dealer.deal(state, ctx)

    def result(self, state: State) -> None:
        """There is none. The table closes when its last human goes."""

    # A hand

    def to_act(self, state: State) -> list[int]:
        return [] if state.turn is None else [state.turn]

    def legal_actions(self, state: State, seat: int) -> list[Move]:
        return betting.usual_moves(state, seat)

    def validate(self, state: State, seat: int, action: Move) -> None:
        betting.validate(state, seat, action)

    def apply(self, state: State, seat: int, action: Move, ctx: Context) -> None:
        betting.play(state, seat, action)
        dealer.move_on(state, ctx)

    def on_timeout(self, state: State, seat: int, ctx: Context) -> Move:
        return Fold() if betting.to_call(state, seat) else Check()

    def view(self, state: State, seat: int | None) -> View:
        return view_for(state, seat)

    def resample(self, state: State, seat: int, random: Random) -> State:
        return redeal_unseen(state, seat, random)

    def bot(self, state: State, seat: int, random: Random) -> Move:
        return choose_move(view_for(state, seat), random)

    # The buy-in

    def take_stake(self, profile: Profile, options: Options, loadout: None) -> int:
        if profile.gold < options.buy_in:
            raise Rejected("cannot_afford", buy_in=options.buy_in, balance=profile.gold)
        profile.gold -= options.buy_in
        return options.buy_in

    def stake_value(self, state: State, seat: int) -> int:
        """A hand that is cut short is a tie among those still in it. So one who has left gets none of the pot."""
        player = state.players.get(seat)
        # Play chips must not reach a profile. A bot has none, and the search bot plays to raise this value.
        if player is None or (state.play_chips and not player.is_bot):
            return 0
        return player.chips + share_out(build_pots(state))[seat]

    def return_stake(self, profile: Profile, amount: int) -> None:
        profile.gold += amount
        profile.best_balance = max(profile.best_balance, profile.gold)

    def routes(self, host: Host) -> list[web.RouteDef]:
        async def balance(request: web.Request) -> web.Response:
            profile = await host.profile(await host.caller(request))
            return web.json_response(msgspec.to_builtins(profile))

        return [web.get("/holdem/balance", balance)]

    # What older versions have stored. Each later version adds one `if` below the last.

    def migrate_state(self, stored: dict[str, Any], version: int) -> State:
        if version < 2:
            stored["button"] = stored.pop("dealer_seat")
            # Version 1 did not count its hands, so the running one is the first.
            stored["hand_number"] = 0 if stored["turn"] is None else 1
            # It was always half of the big blind.
            del stored["small_blind"]
        return msgspec.convert(stored, State)

    def migrate_profile(self, stored: dict[str, Any], version: int) -> Profile:
        if version < 2:
            stored["gold"] = stored.pop("coins")
            stored["best_balance"] = max(stored["gold"], STARTING_GOLD)
            del stored["card_back"]
        return msgspec.convert(stored, Profile)
