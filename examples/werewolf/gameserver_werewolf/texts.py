"""The lines for the chat."""

TEXTS = {
    "en": {
        "you_are_wolf": "You are a wolf. Attack somebody each night, and do not be found out",
        "you_are_seer": "You are the seer. Each night you may inspect one player",
        "you_are_villager": "You are a villager. Find the wolves",
        "night_begins": "Night falls",
        "day_begins": "It is day. Talk, and vote for somebody to banish",
        "saw_wolf": "You see that {player} is a wolf",
        "saw_villager": "You see that {player} is a villager",
        "killed": "The wolves have killed {player}",
        "banished": "The village has banished {player}",
        "nobody_banished": "The village has not agreed on anybody",
        "wolves_won": "The wolves have won",
        "village_won": "The village has won",
        "no_audience": "The village is asleep. You can talk again by day",
    }
}
