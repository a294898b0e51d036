"""The cases of a gate against another commit: main's, and what the change does to them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import chain

from attrs import define, evolve, field

from benchgate import Case, Change
from benchgate_builtin.runs import Plan

Listed = tuple[Case, str]


def united(mains: Plan, own: Plan, policy: Plan | None = None) -> tuple[Plan, Change]:
    """All the cases that main, the change or the policy has, and how the first two differ."""

    def by_input(case: Case, _: str) -> str | None:
        return own.suite.input_digest(case)

    def by_id_and_input(case: Case, digest: str) -> tuple[str, str] | None:
        content = by_input(case, digest)
        return None if content is None else (case.id, content)

    union = _Union(_listed(mains), _listed(own))
    unchanged = union.matched(lambda case, digest: (case.id, digest))
    # As when a row is inserted into a numbered table.
    unchanged += union.matched(lambda case, digest: digest)
    same_input = union.matched(by_id_and_input) + union.matched(by_input)
    same_id = union.matched(lambda case, digest: case.id)

    # The change's cases go in first, and so keep their ids.
    pinned = {digest: case for case, digest in _listed(policy)} if policy else {}
    for (old, digest), (new, _) in unchanged:
        union.add(_as_strict(old, new, pinned.get(digest)), digest)
    for _, listed in same_input + same_id:
        union.add(*listed)
    added = [union.add(*listed) for listed in union.own]

    relabelled: dict[str, str] = {}
    reworded = {new.id: union.add(*old) for old, (new, _) in same_id}
    for (old, digest), (new, _) in same_input:
        # By `repr`, since `!=` of two arrays is no truth value.
        edits = relabelled if repr(old.expected) != repr(new.expected) else reworded
        edits[new.id] = union.add(old, digest)
    removed = [union.add(*listed) for listed in union.mains]
    if policy:
        added += union.add_missing(_listed(policy))
    change = Change(own.suite.everyday, tuple(sorted(added)), relabelled, reworded, tuple(removed))
    return union.plan(policy or own), change


def _listed(plan: Plan) -> list[Listed]:
    return list(zip(plan.cases, plan.digests, strict=True))


def _as_strict(old: Case, new: Case, pinned: Case | None) -> Case:
    """A change can neither unmark a case of main's, nor regroup or retag it to weigh otherwise."""
    content = pinned or new
    is_marked_there = pinned is not None and pinned.id == new.id and pinned.must_pass
    must_pass = old.must_pass or new.must_pass or is_marked_there
    tags = {**new.tags, **content.tags, **old.tags}
    return evolve(content, id=new.id, group=old.group, must_pass=must_pass, tags=tags)


@define
class _Union:
    """Cases move from `mains` and `own`, as they are matched, into one list with unique ids."""

    mains: list[Listed]
    own: list[Listed]
    cases: dict[str, Listed] = field(factory=dict)

    def matched(self, key: Callable[[Case, str], Hashable]) -> list[tuple[Listed, Listed]]:
        """Take out pairs of main's case and the change's that share a key other than None."""
        waiting: defaultdict[Hashable, list[Listed]] = defaultdict(list)
        for listed in reversed(self.mains):
            waiting[key(*listed)].append(listed)
        pairs, unmatched = [], []
        for listed in self.own:
            found = key(*listed)
            if found is not None and waiting[found]:
                pairs.append((waiting[found].pop(), listed))
            else:
                unmatched.append(listed)
        self.own = unmatched
        self.mains = sorted(chain(*waiting.values()), key=lambda listed: listed[0].id)
        return pairs

    def add(self, case: Case, digest: str, label: str = "old") -> str:
        """Give its id, which ends in `@label` if its own is taken."""
        while case.id in self.cases:
            case = evolve(case, id=f"{case.id}@{label}")
        self.cases[case.id] = case, digest
        return case.id

    def add_missing(self, cases: Iterable[Listed]) -> list[str]:
        present = {digest for _, digest in self.cases.values()}
        return [self.add(case, digest, "new") for case, digest in cases if digest not in present]

    def plan(self, like: Plan) -> Plan:
        cases, digests = zip(*(self.cases[name] for name in sorted(self.cases)), strict=True)
        return evolve(like, cases=cases, digests=digests)
