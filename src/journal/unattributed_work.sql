-- The work in a run's transcripts that cannot be tied to a member, in the form of members.work.
CREATE TABLE unattributed_work (
    run  TEXT PRIMARY KEY,
    work TEXT NOT NULL
);
