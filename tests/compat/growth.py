"""Decides whether a list from `python_names.py` has only grown."""

POSITIONAL = "positional_only", "positional_or_keyword"


def losses(old, new):
    """A line for each thing that worked with the old list and would not with the new."""
    lost = []
    for name, before in old.items():
        if name not in new:
            lost.append(f"{name} is gone")
            continue
        for aspect, was in before.items():
            now = new[name].get(aspect)
            if now is None or not _kept(aspect, was, now):
                lost.append(f"{name}: {aspect} was {was}, and is {now}")
    return lost


def _kept(aspect, was, now):
    if aspect == "parameters":
        return _takes_the_same_calls(was, now)
    if aspect == "offers":
        return set(was) <= set(now)
    if aspect == "demands":
        return set(now) <= set(was)
    return was == now


def _takes_the_same_calls(old, new):
    unmatched = list(new)
    for index, (name, kind, *default) in enumerate(old):
        if kind in POSITIONAL:
            candidates = new[index : index + 1]
        elif kind == "keyword_only":
            candidates = [parameter for parameter in new if parameter[0] == name]
        else:
            candidates = [parameter for parameter in new if parameter[1] == kind]
        if not candidates:
            return False
        new_name, new_kind, *new_default = candidates[0]
        if kind == "positional_or_keyword" and new_name != name:
            return False
        if new_kind not in (kind, "positional_or_keyword") or (default and new_default != default):
            return False
        unmatched.remove(candidates[0])
    return all(default or kind.startswith("var_") for _, kind, *default in unmatched)
