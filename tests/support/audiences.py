"""A monitored scorer whose rankings a test steers by giving accounts fans."""

from itertools import count

from socinf_incremental import Scorer, Settings
from socinf_incremental.monitor import Monitor

START = 1_700_000_000
HOUR = 3600


class Stage:
    """Accounts a00 to a39 start with 60, 59... fans of their own, so CASINO ranks them in that order."""

    def __init__(self, state=None, **settings):
        self.settings = Settings({"algorithms": ["casino"], "restart": 1}, settings)
        self.state, self.now, self.fans, self._ids = state, START, {}, count()
        self.open()
        self.scorer.add([{"type": "tweet", "user": "early", "time": START - 100 * HOUR}])
        for number in range(40):
            self.set(f"a{number:02}", 60 - number)

    def open(self):
        self.scorer = Scorer(self.settings, self.state)
        self.monitor = Monitor(self.scorer)

    def restart(self, **settings):
        self.scorer.close()
        self.settings = self.settings.replace(**settings)
        self.open()

    def answer(self, user, target, **fields):
        number = next(self._ids)
        event = {"type": "comment", "id": number, "user": user or f"fan{number}", "target_user": target}
        return event | {"time": self.now, "sign": 1} | fields

    def set(self, user, fans, **fields):
        """Add or delete answers until the user has this many."""
        have = self.fans.setdefault(user, [])
        new = [self.answer(None, user, **fields) for _ in range(fans - len(have))]
        deletes = [{"type": "delete", "target_id": each["id"], "time": self.now} for each in have[fans:]]
        have[:] = have[:fans] + new
        self.scorer.add(new + deletes)

    def plant_ring(self, size, prefix="ring", **fields):
        members = [f"{prefix}{number}" for number in range(size)]
        self.scorer.add([self.answer(u, v, **fields) for u in members for v in members if u != v])
        return sorted(members)

    def tick(self, hours=1.0, caught_up=True):
        self.now += int(hours * HOUR)
        return self.monitor.observe(self.scorer.refresh(self.now, caught_up=caught_up))

    def told(self, hours=1.0, caught_up=True):
        return [(alert.kind, alert.user) for alert in self.tick(hours, caught_up)]
