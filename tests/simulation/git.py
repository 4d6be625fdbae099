"""Git in memory. A file is a tuple of lines, and two changes to one file always conflict."""

from hashlib import sha1

from bot.core.diff import Diff, FileChange, Hunk
from bot.core.lifecycle.questions import MergeResult
from bot.core.scope import scope_of

MARKERS = ("<<<<<<< ours", ">>>>>>> theirs")


def _name(*parts):
    return sha1(repr(parts).encode()).hexdigest()


class Git:
    def __init__(self):
        self._trees, self._order = {}, {}
        self.tree_of, self.parents, self.ancestors, self.committers = {}, {}, {}, {}

    def tree(self, files):
        name = _name(sorted(files.items()))
        self._trees[name], self.tree_of[name] = files, name
        return name

    def commit(self, tree, parents, message="", when=0, by="maintainer"):
        name = _name(tree, parents, message, int(when))
        if name not in self.parents:
            self.tree_of[name], self.parents[name], self._order[name] = tree, parents, len(self._order)
            self.ancestors[name] = frozenset({name}).union(*(self.ancestors[parent] for parent in parents))
            self.committers[name] = by
        return name

    def files(self, name):
        """Of a commit or a tree."""
        return self._trees[self.tree_of[name]]

    def lines(self, name):
        return {line for lines in self.files(name).values() for line in lines}

    def contains(self, commit, ancestor):
        return ancestor in self.ancestors[commit]

    def merge_base(self, one, other):
        return max(self.ancestors[one] & self.ancestors[other], key=self._order.get, default=None)

    def written(self, name, files):
        """The tree with these files written. None deletes one."""
        return self.tree({p: lines for p, lines in (self.files(name) | files).items() if lines is not None})

    def diff(self, old, new):
        before, after, changes = self.files(old), self.files(new), []
        for path in sorted(before | after):
            if (was := before.get(path, ())) != (now := after.get(path, ())):
                status = "added" if path not in before else "modified" if path in after else "deleted"
                added, removed = (tuple(x for x in a if x not in b) for a, b in ((now, was), (was, now)))
                changes.append(FileChange(path, status, hunks=(Hunk(added, removed),)))
        return Diff(tuple(changes))

    def merge(self, base, ours, theirs, shared=()):
        sides, merged, conflicts = [self.files(name) for name in (base, ours, theirs)], {}, []
        for path in sorted(sides[1] | sides[2]):
            was, mine, other = (side.get(path) for side in sides)
            if mine == other or was in (mine, other):
                merged[path] = other if was == mine else mine
                continue
            was, mine, other = was or (), mine or (), other or ()
            lines = tuple(
                x for x in dict.fromkeys(mine + other) if x not in was or (x in mine and x in other)
            )
            if scope_of(shared).covers(path) and set(was) <= set(lines):
                merged[path] = lines
            else:
                merged[path] = (MARKERS[0], *lines, MARKERS[1])
                conflicts.append(path)
        return MergeResult(
            self.tree({p: lines for p, lines in merged.items() if lines is not None}), tuple(conflicts)
        )
