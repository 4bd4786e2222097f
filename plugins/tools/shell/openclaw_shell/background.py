"""The jobs that outlive their call. Each belongs to one session, and no other can see it."""

from dataclasses import dataclass

from openclaw import Host, OpenClawError, Turn

from .job import Job
from .settings import setting

RUNNING_PER_SESSION = 16
RUNNING_IN_ALL = 64
ENDED_IN_ALL = 200
NOTICE_CHARACTERS = 400


@dataclass
class _Kept:
    job: Job
    session: str
    keep_seconds: float
    owes_notice: bool


class Background:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._kept: dict[str, _Kept] = {}

    def has_room(self, turn: Turn) -> bool:
        running = [kept.session for kept in self._kept.values() if kept.job.ended_at is None]
        own = running.count(turn.session.key)
        return len(running) < RUNNING_IN_ALL and own < RUNNING_PER_SESSION

    def adopt(self, turn: Turn, job: Job) -> None:
        self._tidy()
        config = self._host.config
        keep_seconds = setting(config, turn, "cleanupMs") / 1000
        notify = setting(config, turn, "notifyOnExit")
        self._kept[job.id] = _Kept(job, turn.session.key, keep_seconds, notify)

    def jobs(self, turn: Turn) -> list[Job]:
        self._tidy()
        return [kept.job for kept in self._kept.values() if kept.session == turn.session.key]

    def find(self, turn: Turn, job_id: str) -> Job:
        jobs = {job.id: job for job in self.jobs(turn)}
        if job_id not in jobs:
            raise OpenClawError(
                f'This conversation has no process "{job_id}". Give one of these as sessionId: '
                f"{', '.join(jobs) or 'there are none'}. "
                "Ended ones are forgotten after a while, and a restart ends them all."
            )
        return jobs[job_id]

    def seen(self, job: Job) -> None:
        """The model has been told how it stands."""
        if job.ended_at is not None and job.id in self._kept:
            self._kept[job.id].owes_notice = False

    def forget(self, job: Job) -> None:
        self._kept.pop(job.id, None)

    def take_notices(self, turn: Turn) -> tuple[str, ...]:
        notices = []
        for job in self.jobs(turn):
            if job.ended_at is not None and self._kept[job.id].owes_notice:
                self.seen(job)
                last = job.output.last(NOTICE_CHARACTERS).strip()
                notices.append(
                    f"Background process {job.id} ({job.title}) has ended: {job.state}."
                    + (f" The end of its output: {last!r}" if last else "")
                )
        return tuple(notices)

    def _tidy(self) -> None:
        """One whose end is still to be announced waits for that, however long it takes."""
        now = self._host.now()
        ended = [(k.job.ended_at, k) for k in self._kept.values() if k.job.ended_at is not None]
        for place, (at, kept) in enumerate(sorted(ended, key=lambda pair: -pair[0])):
            if place >= ENDED_IN_ALL or (now > at + kept.keep_seconds and not kept.owes_notice):
                self.forget(kept.job)
